/**
 * A table's `upgrade` goes live in three parts (docs/architecture.md, "Upgrading a table"). An approved proposal is
 * staged, while every row is checked and indexed under the old code. Enacting it switches the record. Then the rows are
 * rewritten.
 */
import { encodeValue, own, type Hex, type Manifest } from '@psephos/core'
import { Inadmissible } from '@psephos/protocol'
import type { CallScope, Unprepared } from '../calls/scope.js'
import { indexPrefix, recordKey, type ContractRecord, type Deployed, type IndexRecord } from '../code/catalog.js'
import type { Loaded } from '../code/programs.js'
import { canRead, mayBeLeftOver } from './compatible.js'
import { checkFirstRows, incompatible } from './stored-rows.js'
import { isAbandoned, isChecking, saveWork, workOf, type Pass, type UpgradeWork } from './upgrade-work.js'

/** The tables whose `upgrade` is to run. One that is left over from the last version must not run again unasked. */
export function tablesToUpgrade(manifest: Manifest, old: Manifest): string[] {
  if (manifest.version <= old.version) return []
  return Object.keys(manifest.tables).filter((name) => {
    const { upgrade, value } = manifest.tables[name]!
    const before = own(old.tables, name)
    if (!upgrade || before?.kind !== 'table') return false
    const isInDoubt = mayBeLeftOver({ value }, before)
    if (upgrade.previous && !canRead(upgrade.previous, before.value)) {
      if (isInDoubt) return false
      throw incompatible(manifest.name, `the previous schema of ${name} does not cover that of version ${old.version}`)
    }
    // Whether it heeds the version is found as each row is checked.
    if (!isInDoubt || upgrade.takesVersion) return true
    const problem = `the rows of ${name} already fit, and version ${old.version} has an upgrade too, which must not run twice`
    throw incompatible(
      manifest.name,
      `${problem}; remove upgrade or, if it is meant, write it as (row, fromVersion) => fromVersion === ${old.version} ? … : row`,
    )
  })
}

function passOver(stage: Pass['stage'], contract: string, table: string, total?: number): Pass {
  return { stage, table, prefix: `${contract}/${table}/`, from: '', rows: 0, total }
}

function clearing(contract: string, id: string, revision: number): Pass {
  return { ...passOver('clearing', contract, id.split('.')[0]!), prefix: indexPrefix(contract, id, revision) }
}

/** The work that remains once what was staged is given up. */
export function withoutStaged({ record, tables }: Deployed, { passes }: UpgradeWork): UpgradeWork {
  const built = tables.flatMap(({ name, shape }) =>
    (shape?.staged?.table.indexes ?? []).map((index) => clearing(record.name, `${name}.${index.name}`, index.revision)),
  )
  return { passes: [...passes.filter(({ stage }) => stage !== 'checking'), ...built] }
}

/** @throws Inadmissible if there is nothing to do but wait */
export function stage(scope: CallScope, proposal: string, all: readonly Unprepared[]): void {
  const { catalog, state, request } = scope
  const wait = new Inadmissible('invalid', 'the rows of an upgrade are still being checked')
  const unstaged = all.filter(({ contract }) => workOf(state, contract).proposal !== proposal)
  if (unstaged.length === 0) throw wait
  for (const { contract, code, tables } of unstaged) {
    const deployed = catalog.named(contract, state)
    const work = workOf(state, contract)
    if (work.proposal && !isAbandoned(state, work)) throw wait
    // Indexes are told apart by this, and one that is staged may never be deployed: so it cannot be the record's revision.
    const revision = Math.max(request.timeMs, (deployed.record.lastStaged ?? 0) + 1)
    const record = { ...deployed.record, staged: { code, revision, tables }, lastStaged: revision }
    state.put(recordKey(contract), encodeValue(record))
    const checks = tables.map((table) => passOver('checking', contract, table))
    saveWork(scope, contract, { proposal, passes: [...withoutStaged(deployed, work).passes, ...checks] })
  }
}

function isPrepared({ request }: CallScope, { record }: Deployed, code: Hex, work: UpgradeWork): boolean {
  if (work.proposal !== request.id || record.staged?.code !== code) return false
  if (work.problem) throw incompatible(record.name, work.problem)
  return !isChecking(work)
}

export interface Switch extends Pick<ContractRecord, 'shapes' | 'lastStaged'> {
  tables: readonly string[]
  /** Those of `tables`, which are complete. */
  indexes: Record<string, IndexRecord>
  /**
   * Whether to run no `migrate`, and check no row. So it is for a trial that is about to be staged, and for one whose
   * rows still wait for the last upgrade, and cannot be read in their new shape.
   */
  isCutShort: boolean
}

/**
 * What deploying `loaded` does to the tables that it upgrades. If they are not prepared, that is noted in the scope, and
 * the deployment is only a trial.
 */
export function switchTables(scope: CallScope, loaded: Loaded, old: Deployed): Switch {
  const { code, manifest } = loaded
  const { name: contract, staged, lastStaged, version } = old.record
  const tables = tablesToUpgrade(manifest, old.manifest)
  const kept = Object.entries(old.record.shapes ?? {}).filter(([name]) => own(manifest.tables, name)?.kind === 'table')
  const shapes = Object.fromEntries(kept)
  const indexes: Switch['indexes'] = {}
  let isCutShort = false
  if (tables.length > 0 && scope.installed.includes(contract))
    throw incompatible(contract, 'one transaction deploys it twice')
  const work = staged || tables.length > 0 ? workOf(scope.state, contract) : undefined

  if (work && tables.length > 0 && isPrepared(scope, old, code, work)) {
    const passes = [
      ...work.passes,
      ...tables.map((name) => passOver('rewriting', contract, name, own(work.checked!, name))),
    ]
    for (const [id, { revision }] of Object.entries(old.record.indexes))
      if (tables.includes(id.split('.')[0]!)) passes.push(clearing(contract, id, revision))
    for (const name of tables)
      for (const index of Object.keys(manifest.tables[name]!.indexes))
        indexes[`${name}.${index}`] = { revision: staged!.revision }
    saveWork(scope, contract, { passes })
  } else if (tables.length > 0) {
    // Staging writes the record that every call reads, and a slow writer of that would be overtaken for ever.
    isCutShort = scope.isEnactment || tables.some((name) => own(shapes, name)?.rewriting)
    if (!scope.isEnactment) for (const name of tables) checkFirstRows(scope, old, loaded, name)
    scope.unprepared = [...(scope.unprepared ?? []), { contract, code, tables }]
  } else if (work) saveWork(scope, contract, withoutStaged(old, work))

  for (const name of tables)
    shapes[name] = { isMarked: !own(shapes, name)?.isMarked, rewriting: { code, from: version } }
  return { tables, indexes, isCutShort, lastStaged, shapes: Object.keys(shapes).length > 0 ? shapes : undefined }
}
