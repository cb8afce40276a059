import { LEDGER, toPlainJson, type Key } from '@psephos/core'
import { createCatalog, planDryRun, type Built } from '@psephos/sandbox'
import type { Ledger } from '@psephos/sdk'
import { hasCode } from '@psephos/sdk/error'
import { counted } from '@psephos/sdk/governance/upgrade-words'
import { UsageError } from '../frame/command.js'
import type { Output } from '../frame/output.js'
import { progress } from '../frame/progress.js'

const PAGE_ROWS = 1000
const SHOWN_ROWS = 100

interface Row {
  key: Key
  value: unknown
}

/** The next page is on its way while one is tried. Long rows come in shorter pages. */
async function* rowsOf(ledger: Ledger, contract: string, table: string): AsyncGenerator<Row[]> {
  const pageAfter = (after?: Key, limit = PAGE_ROWS): Promise<{ rows: Row[]; next?: Key }> =>
    ledger
      .contract(LEDGER)
      .scan({ contract, table, options: { after, limit } })
      .catch((error: unknown) => {
        if (!hasCode(error, 'LIMIT_EXCEEDED') || limit === 1) throw error
        return pageAfter(after, Math.ceil(limit / 8))
      })
  for (let coming: ReturnType<typeof pageAfter> | undefined = pageAfter(); coming;) {
    const { rows, next }: Awaited<ReturnType<typeof pageAfter>> = await coming
    coming = next === undefined ? undefined : pageAfter(next)
    coming?.catch(() => {})
    yield rows
  }
}

/** Tries new code on every live row that it would have to take, in this process. It sends no transaction. */
export async function dryRun(ledger: Ledger, output: Output, all: readonly Built[]): Promise<void> {
  const [catalog, live] = await Promise.all([createCatalog(), ledger.contracts.list()])
  const note = progress<string>(output, (text) => text)
  const tables: { contract: string; table: string; rows: number; failing: number }[] = []
  const failures: { contract: string; table: string; key: unknown; problem: string }[] = []
  for (const built of all) {
    const { name: contract, version, hooks } = built.manifest
    if (!live.some(({ name }) => name === contract)) continue
    const deployed = await ledger.manifest(contract)
    if (version > deployed.version && hooks.includes('migrate'))
      output.note(`${contract} has a migrate, which is not run here: it may mend rows that fail below.`)
    for (const { table, problemWith } of planDryRun(catalog, built, deployed)) {
      const tally = { contract, table, rows: 0, failing: 0 }
      tables.push(tally)
      for await (const rows of rowsOf(ledger, contract, table)) {
        for (const { key, value } of rows) {
          const problem = problemWith(key, value)
          if (problem && tally.failing++ < SHOWN_ROWS)
            failures.push({ contract, table, key: toPlainJson(key), problem })
        }
        note(`${contract}.${table}: ${counted((tally.rows += rows.length))} rows tried`)
      }
    }
  }
  const lines = tables.map(
    ({ contract, table, rows, failing }) =>
      `${contract}.${table}: ${counted(failing)} of ${counted(rows)} rows would fail`,
  )
  if (failures.length === 0)
    return output.result({ tables, failures }, lines.length > 0 ? lines : 'No stored row needs trying.')
  for (const { contract, table, key, problem } of failures)
    output.note(`${contract}.${table} ${JSON.stringify(key)} ${problem}`)
  throw Object.assign(new UsageError(lines.join('; '), 'INCOMPATIBLE_UPGRADE'), { tables, failures })
}
