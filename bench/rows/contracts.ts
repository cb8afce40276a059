import assert from 'node:assert/strict'
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { placeInTurn, shiftAt } from '@psephos/protocol/jobs'
import { buildContract } from '@psephos/sandbox'
import { labelled, type Bench, type ClusterRow, type Figures } from '../harness/bench.js'
import { LOOPBACK } from '../harness/cluster.js'
import { inSpans, Load } from '../harness/load.js'
import { psephos, sdk, unattended } from '../harness/product.js'
import type { ReplicaProcess } from '../harness/replica.js'
import { percentile } from '../report/statistics.js'
import { below } from '../workloads/random.js'

const JOBS = 500
const LEAD_MS = 3000
const ROWS = 1_000_000

const sourceOf = (name: string): string => fileURLToPath(new URL(`../deployed/${name}.ts`, import.meta.url))
let runs = 0

async function deploy({ cluster }: Bench, file: string): Promise<void> {
  const { artifact } = await buildContract(file)
  const { deployWith } = await unattended()
  await cluster.asOfficers((officers) => deployWith(officers, [artifact]))
}

/** From a job's time to the timestamp of its transaction, and to when a query first counts that many. */
async function lateness(bench: Bench, spreadMs: number): Promise<Figures> {
  const timers = bench.cluster.ledgers[0]!.contract('timers')
  const [round, count] = [runs++, bench.scaled(JOBS)]
  const startMs = Date.now() + LEAD_MS
  const times = Array.from({ length: count }, (_, at) => startMs + Math.floor((at * spreadMs) / count))
  await timers.set({ round, times })
  await sleep(startMs - Date.now())
  let [lateMs, seenMs]: [number[], number] = [[], 0]
  while (lateMs.length < count) {
    await sleep(200)
    const { length } = lateMs
    lateMs = await timers.lateMs({ round })
    if (lateMs.length > length) seenMs = Math.max(seenMs, Date.now() - times[length]!)
  }
  await bench.cluster.auditor.height()
  assert.equal((await timers.lateMs({ round })).length, count, 'a job ran twice')
  assert(Math.min(...lateMs) >= 0, 'a job ran early')
  return { p50Ms: percentile(lateMs, 50), maxMs: Math.max(...lateMs), seenMs }
}

async function firstInTurn({ cluster }: Bench): Promise<ReplicaProcess> {
  const peers = cluster.founded.profile.members.map(({ key }) => ({ key, connected: true }))
  return cluster.replicas[peers.findIndex(({ key }) => placeInTurn(shiftAt(Date.now() + LEAD_MS), key, peers) === 0)]!
}

async function jobs(bench: Bench): Promise<Figures> {
  await deploy(bench, sourceOf('timers'))
  const figures: Figures = {}
  const measure = async (name: string, spreadMs = bench.scaled(5000)) =>
    Object.assign(figures, labelled(name, await lateness(bench, spreadMs), 'p50Ms', 'maxMs', 'seenMs'))
  await measure('spread')
  await measure('atOnce', 0)
  let victim = await firstInTurn(bench)
  victim.freeze()
  await measure('frozen')
  victim.thaw()
  await bench.cluster.settle()
  await (victim = await firstInTurn(bench)).kill()
  await measure('killed')
  await bench.restart(victim)
  return figures
}

async function upgrade(bench: Bench): Promise<Figures> {
  const { cluster } = bench
  const [name, rows] = [`register-${runs++}`, bench.scaled(ROWS)]
  const [first, second] = ['first', 'second'].map((version) => join(cluster.dir, `${name}-${version}.ts`)) as [
    string,
    string,
  ]
  for (const [version, file] of Object.entries({ first, second }))
    await writeFile(
      file,
      `import { ${version} } from ${JSON.stringify(sourceOf('register'))}\nexport default ${version}('${name}')\n`,
    )
  await deploy(bench, first)
  const handles = cluster.ledgers.map((ledger) => ledger.contract(name))
  await inSpans(rows, (span) => handles[0]!.fill(span))
  await cluster.settle()

  const secondsOf = async (work: () => Promise<unknown>): Promise<number> => {
    const startMs = performance.now()
    await work()
    return (performance.now() - startMs) / 1000
  }
  const dryRunSeconds = await secondsOf(async () => {
    const [profile, key] = [join(cluster.dir, `${name}.json`), join(cluster.dir, `${name}.key`)]
    await Promise.all([
      writeFile(profile, JSON.stringify(cluster.founded.profile)),
      sdk.saveKey(key, cluster.founded.auditor),
    ])
    const { result } = await psephos<{ tables: object[] }>(
      cluster.dir,
      'contract',
      'dry-run',
      second,
      '--profile',
      profile,
      '--key',
      key,
    )
    assert.deepEqual(result.tables, [{ contract: name, table: 'trades', rows, failing: 0 }])
  })

  const added = new Map<number, number>()
  const load = new Load(4, async (lane) => {
    const key = below(rows)
    const receipt = await handles[lane]!.add({ key })
    added.set(key, (added.get(key) ?? 0) + 1)
    return receipt
  })
  const figures: Figures = { rows, dryRunSeconds }
  async function phase(label: string, work: () => Promise<unknown>): Promise<void> {
    load.take()
    await work()
    const { seconds, latenciesMs, gapMs, dropped } = load.take()
    const measured = {
      seconds,
      perSecond: latenciesMs.length / seconds,
      p99Ms: percentile(latenciesMs, 99),
      gapMs,
      dropped,
    }
    Object.assign(figures, labelled(label, measured, ...Object.keys(measured)))
  }
  const checkShape = async (key: number): Promise<{ key: number; value: { cents: number } }[]> => {
    const found: { key: number; value: { cents: number; currency: string } }[] = await handles[0]!.near({ key })
    assert(
      found.some((row) => row.key === key) && found.every(({ value }) => value.currency === 'EUR'),
      'an old row was read',
    )
    return found
  }
  await phase('before', () => sleep(3000))
  await phase('checking', () => deploy(bench, second))
  await checkShape(rows - 1)
  await phase('rewriting', async () => {
    do await sleep(1000)
    while ((await cluster.auditor.contracts.upgrades()).length > 0)
  })
  await load.stop()
  for (const [key, count] of [...added].filter((_, at) => at % Math.ceil(added.size / 200) === 0))
    assert.equal((await checkShape(key)).find((row) => row.key === key)!.value.cents, count, 'a write was lost')
  return figures
}

export const CONTRACT_ROWS: ClusterRow[] = [
  {
    name: 'jobs',
    about: `how late ${JOBS} jobs are: spread out, all at once, and with the first node in turn frozen or killed`,
    network: LOOPBACK,
    measure: jobs,
  },
  {
    name: 'table-upgrade',
    about: 'a million indexed rows change shape, while 4 calls at a time update them',
    network: { members: 6 },
    measure: upgrade,
  },
]
