/** One transaction's worth of checking, rewriting or clearing. Anyone may take a step. */
import { encodeValue, KEY_MAX, KEY_MIN, LIMITS } from '@psephos/core'
import { Inadmissible, type Row } from '@psephos/protocol'
import type { CallScope } from '../calls/scope.js'
import { recordKey, type Deployed, type Table } from '../code/catalog.js'
import { Failed } from '../failed.js'
import { RUNTIME_LIMITS } from '../limits.js'
import { indexRow } from '../state/indexes.js'
import { fromStored, isRewritten, shownKey, toStored } from '../state/shapes.js'
import { withoutStaged } from './table-upgrades.js'
import { isAbandoned, saveWork, workOf, type Pass, type UpgradeWork } from './upgrade-work.js'

const STEP_LENGTH = LIMITS.effectsLength / 8

/** Gives why the row stands in the way of the upgrade, if it does. */
function check(scope: CallScope, table: Table, [stateKey, stored]: Row): Failed | undefined {
  const staged = table.shape!.staged!
  const text = scope.upgradeRow(staged, stateKey, fromStored(scope, table, stateKey, stored))
  if (text instanceof Failed) return text
  for (const index of staged.table.indexes) {
    const obstacle = indexRow(scope.state, staged.table, index, stateKey, text)
    if (obstacle) return obstacle
  }
}

function rewrite(scope: CallScope, table: Table | undefined, [stateKey, stored]: Row): void {
  if (table && !isRewritten(table, stored))
    scope.state.put(stateKey, toStored(table, fromStored(scope, table, stateKey, stored)))
}

/** Undefined if so many rows are too long to read at once. */
function pageOf({ state }: CallScope, { prefix, from }: Pass, limit: number): Row[] | undefined {
  try {
    return state.scan({ from: prefix + from, to: prefix + KEY_MAX, limit, reverse: false })
  } catch (error) {
    if (error instanceof Failed || error instanceof Inadmissible) return undefined
    throw error
  }
}

function unstage(scope: CallScope, deployed: Deployed, work: UpgradeWork): UpgradeWork {
  scope.state.put(recordKey(deployed.record.name), encodeValue({ ...deployed.record, staged: undefined }))
  return withoutStaged(deployed, work)
}

function finish(
  { state }: CallScope,
  { record }: Deployed,
  work: UpgradeWork,
  { stage, table, rows }: Pass,
): UpgradeWork {
  const shape = stage === 'rewriting' && Object.entries(record.shapes ?? {}).find(([name]) => name === table)?.[1]
  if (shape) {
    const shapes = { ...record.shapes, [table]: shape.isMarked ? { isMarked: true } : undefined }
    state.put(recordKey(record.name), encodeValue({ ...record, shapes }))
  }
  const checked = stage === 'checking' ? { ...work.checked, [table]: rows } : work.checked
  return { ...work, checked, passes: work.passes.slice(1) }
}

function advance(scope: CallScope, deployed: Deployed, work: UpgradeWork, most: number): UpgradeWork {
  const { state } = scope
  const [pass, ...later] = work.passes as [Pass, ...Pass[]]
  if (pass.isAtEnd) return finish(scope, deployed, work, pass)
  const { stage, prefix } = pass
  const pageRows = Math.min(most, pass.pageRows ?? most)
  const table = deployed.tables.find(({ name }) => name === pass.table)
  const page = pageOf(scope, pass, pageRows)
  if (!page) return { ...work, passes: [{ ...pass, pageRows: Math.ceil(pageRows / 8) }, ...later] }

  const limitLength = state.effectsLength + STEP_LENGTH
  const limitFuel = state.upgradeFuel + LIMITS.bundleFuel
  let count = 0
  for (const row of page) {
    if (state.effectsLength > limitLength || state.upgradeFuel > limitFuel) break
    if (stage === 'clearing') state.delete(row[0])
    else if (stage === 'rewriting') rewrite(scope, table, row)
    else {
      const obstacle = check(scope, table!, row)
      const problem =
        obstacle && `the row ${shownKey(table!, row[0])} of ${pass.table} fails its upgrade: ${obstacle.message}`
      if (problem) return { ...work, problem, passes: later.filter((other) => other.stage !== 'checking') }
    }
    count++
  }
  const rows = pass.rows + count
  if (count === page.length && count < pageRows)
    return { ...work, passes: [{ ...pass, rows, isAtEnd: true }, ...later] }
  const from = page[count - 1]![0].slice(prefix.length) + KEY_MIN
  return {
    ...work,
    passes: [{ ...pass, from, rows, pageRows: Math.min(2 * count, RUNTIME_LIMITS.upgradeRows) }, ...later],
  }
}

export function stepUpgrade(scope: CallScope, { contract, rows }: { contract: string; rows?: number }): string {
  // Nodes leave the work to whoever is doing it, so no user may do it slowly.
  const most = (scope.caller.roles.includes('node') && rows) || RUNTIME_LIMITS.upgradeRows
  const deployed = scope.catalog.named(contract, scope.state)
  const work = workOf(scope.state, contract)
  const step = isAbandoned(scope.state, work) ? unstage : work.passes.length > 0 ? advance : undefined
  const next = step ? step(scope, deployed, work, most) : work
  if (step) saveWork(scope, contract, next)
  return encodeValue({ complete: next.passes.length === 0 })
}
