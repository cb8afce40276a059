import assert from 'node:assert/strict'
import pg from 'pg'
import { startPostgres } from '../../examples/mirror/postgres.js'
import type sales from '../contracts/sales.js'
import { amountOf, SHOPS } from '../contracts/sales.js'
import { labelled, type Bench, type ClusterRow, type Figures, type Workload } from '../harness/bench.js'
import { LOOPBACK } from '../harness/cluster.js'
import { inSpans, Load, type Step } from '../harness/load.js'
import { percentile } from '../report/statistics.js'
import { onLedgers, onPostgres } from '../workloads/databases.js'
import { below } from '../workloads/random.js'
import { POSTGRES_SCHEMA, SqlTpcc } from '../workloads/tpcc-sql.js'

const [WAREHOUSES, TERMINALS] = [4, 8]

interface Sales extends Workload {
  table: string
  rows: number
}

function salesOf(into: 'some' | 'many', size: number): (bench: Bench) => Promise<Sales> {
  return async (bench) => {
    const { fill } = bench.cluster.ledgers[0]!.contract<typeof sales>('sales')
    const rows = bench.scaled(size)
    await inSpans(rows, (span) => fill({ into, ...span }, { timeoutMs: 120_000 }))
    return { table: into, rows }
  }
}
const [someSales, manySales] = [salesOf('some', 100_000), salesOf('many', 1_000_000)]

async function groupedSum(bench: Bench, { table, rows }: Sales, times: number): Promise<Figures> {
  const expected = Array<bigint>(SHOPS).fill(0n)
  for (let key = 0; key < rows; key++) expected[key % SHOPS]! += amountOf(key)
  const ledger = bench.cluster.ledgers[0]!
  await ledger.sql('select 1')
  const before = process.memoryUsage.rss()
  let peak = before
  const sampler = setInterval(() => (peak = Math.max(peak, process.memoryUsage.rss())), 50)
  const tookMs: number[] = []
  while (tookMs.length < times) {
    const startMs = performance.now()
    const found = await ledger.sql(`select shop, sum(amount) total from sales.${table} group by shop`, [], {
      timeoutMs: 600_000,
    })
    tookMs.push(performance.now() - startMs)
    assert.equal(found.rows.length, SHOPS)
    for (const { shop, total } of found.rows) assert.equal(total, expected[Number(shop.slice('shop-'.length))])
  }
  clearInterval(sampler)
  return { rows, firstMs: tookMs[0]!, p50Ms: percentile(tookMs, 50), clientGrowthMb: (peak - before) / 2 ** 20 }
}

/** It does not warm the replicas as `closedLoop` does: that takes 20,000 requests. */
async function loop(bench: Bench, outstanding: number, step: Step, measureMs: number): Promise<Figures> {
  const load = new Load(outstanding, step)
  await bench.sleep(measureMs / 2)
  const figures = await bench.meter(load, async () => {
    const before = load.completed
    await bench.sleep(measureMs)
    await load.reach(before + 1)
  })
  await load.stop()
  return figures
}

async function lookUps(bench: Bench): Promise<Figures> {
  const { rows } = await bench.use(someSales)
  const ledger = bench.cluster.ledgers[0]!
  const ways: Record<string, () => Promise<unknown>> = {
    get: () => ledger.transaction((tx) => tx.table('sales', 'some').get(below(rows))),
    sql: async () => (await ledger.sql('select * from sales.some where key = ?', [below(rows)])).rows[0],
  }
  // In turns, so that both meet the same machine.
  const tookMs: Record<string, number[]> = { get: [], sql: [] }
  for (let count = bench.scaled(3000); count > 0; count--) {
    for (const [name, lookUp] of Object.entries(ways)) {
      const startMs = performance.now()
      assert.ok(await lookUp())
      tookMs[name]!.push(performance.now() - startMs)
    }
  }
  const [getP50Ms, sqlP50Ms] = [percentile(tookMs.get!, 50), percentile(tookMs.sql!, 50)]
  return { getP50Ms, sqlP50Ms, times: sqlP50Ms / getP50Ms }
}

async function tpcc(bench: Bench): Promise<Figures> {
  const pool = new pg.Pool({ connectionString: startPostgres(), max: TERMINALS })
  await pool.query(POSTGRES_SCHEMA)
  const figures: Figures = {}
  for (const [name, database] of Object.entries({
    ledger: onLedgers(bench.cluster.ledgers),
    pg: onPostgres(pool),
  })) {
    const workload = new SqlTpcc(database, bench.scaled(WAREHOUSES))
    await workload.load()
    await Promise.all([bench.cluster.settle(), pool.query('analyze')])
    for (const [label, isolation] of [
      ['Serializable', 'serializable'],
      ['Snapshot', 'snapshot'],
    ] as const) {
      const { runs, ended } = workload.counts
      const measured = await loop(bench, bench.scaled(TERMINALS), workload.step(isolation), 10_000)
      const runsEach = (workload.counts.runs - runs) / (workload.counts.ended - ended)
      Object.assign(figures, labelled(name + label, { ...measured, runsEach }, 'perSecond', 'p50Ms', 'runsEach'))
      await workload.check()
    }
  }
  await pool.end()
  return figures
}

const row = (name: string, about: string, measure: ClusterRow['measure']): ClusterRow => ({
  name,
  about,
  network: LOOPBACK,
  measure,
})

export const SQL_ROWS: ClusterRow[] = [
  row('sql-lookup', 'a row by its key, in SQL and by tx.table().get, 1 outstanding', lookUps),
  row('sql-sum', 'a grouped sum of bigints over 100,000 rows', async (bench) =>
    groupedSum(bench, await bench.use(someSales), 5),
  ),
  row(
    'sql-tpcc',
    'TPC-C in SQL at both levels of isolation, beside one PostgreSQL, 8 outstanding (needs PostgreSQL)',
    tpcc,
  ),
  row('sql-million', 'a grouped sum of bigints over 1,000,000 rows', async (bench) =>
    groupedSum(bench, await bench.use(manySales), 1),
  ),
]
