/** Deploys and upgrades code. Who may do so is for the built-in contracts to say. */
import { Entry } from '@psephos/contract/calls'
import { decodeValue, encodeValue, isBuiltIn, own, quote, type Hex, type Manifest } from '@psephos/core'
import { runGuest } from '../calls/guest.js'
import { frameOf } from '../calls/invoke.js'
import type { CallScope } from '../calls/scope.js'
import { asArtifact, hashArtifact } from '../code/artifact.js'
import {
  layoutOf,
  recordKey,
  tableNamed,
  type ContractRecord,
  type Deployed,
  type IndexRecord,
} from '../code/catalog.js'
import { codeKey, REGISTRY, type Loaded } from '../code/programs.js'
import { refusal } from '../failed.js'
import { HOST_COSTS, RUNTIME_LIMITS } from '../limits.js'
import { backfill } from './backfill.js'
import { checkStoredRows, checkTablesKept, incompatible } from './stored-rows.js'
import { switchTables, type Switch } from './table-upgrades.js'

export function upload({ catalog, state, fuel }: CallScope, value: unknown): Hex {
  const artifact = asArtifact(value)
  const code = hashArtifact(artifact)
  fuel.charge(HOST_COSTS.load)
  catalog.programs.load(code, artifact)
  if (state.get(codeKey(code)) === undefined) state.put(codeKey(code), encodeValue(artifact))
  return code
}

export function uploaded({ catalog, state, fuel }: CallScope, code: Hex): Loaded {
  const text = state.get(codeKey(code))
  if (text === undefined) throw refusal('UNKNOWN_CODE', `no code with the hash ${quote(code)} has been uploaded`)
  fuel.charge(HOST_COSTS.load / 4)
  return catalog.programs.load(code, asArtifact(decodeValue(text)))
}

function save({ state }: CallScope, record: ContractRecord): void {
  state.put(recordKey(record.name), encodeValue(record))
}

/** The indexes that stay as they are, those to fill from rows already there, and those to empty. */
function planIndexes(manifest: Manifest, old: Deployed | undefined, revision: number, switched?: Switch) {
  const isSwitched = (table: string): boolean => switched?.tables.includes(table) ?? false
  const kept: Record<string, IndexRecord> = { ...switched?.indexes }
  const added: Record<string, IndexRecord> = {}
  for (const [table, { indexes }] of Object.entries(manifest.tables)) {
    if (isSwitched(table)) continue
    const oldTable = old && own(old.manifest.tables, table)
    for (const [name, index] of Object.entries(indexes)) {
      const id = `${table}.${name}`
      if (!old || !oldTable) kept[id] = { revision }
      else if (encodeValue(own(oldTable.indexes, name)) === encodeValue(index)) kept[id] = old.record.indexes[id]!
      else added[id] = { revision, buildFrom: '' }
    }
  }
  const removed = Object.entries(old?.record.indexes ?? {}).filter(
    ([id, record]) => kept[id] !== record && !isSwitched(id.split('.')[0]!),
  )
  const dropped = [...(old?.record.dropped ?? []), ...removed.map(([id, { revision }]) => ({ id, revision }))]
  return { kept, added, dropped }
}

/** Makes the policy's code govern exactly the contracts named. */
function attach(
  scope: CallScope,
  policy: { name: string; code: Hex },
  before: readonly string[],
  governs: readonly string[],
): void {
  for (const name of new Set([...before, ...governs])) {
    const { record } = scope.catalog.named(name, scope.state)
    if (record.kind === 'policy')
      throw refusal('INVALID_CODE', `${policy.name} cannot govern ${name}, which is a policy`)
    const others = record.policies.filter(({ name }) => name !== policy.name)
    const policies = governs.includes(name) ? [...others, policy].sort((a, b) => (a.name < b.name ? -1 : 1)) : others
    if (policies.length > RUNTIME_LIMITS.policies) {
      throw refusal('TOO_MANY_POLICIES', `${name} may be governed by at most ${RUNTIME_LIMITS.policies} policies`)
    }
    save(scope, { ...record, policies, revision: record.revision + 1 })
  }
}

export function retire(scope: CallScope, name: string): void {
  const { record, manifest } = scope.catalog.named(name, scope.state)
  if (record.kind !== 'policy' || isBuiltIn(name))
    throw refusal('NOT_A_POLICY', `${name} is not a policy that can be retired`)
  attach(scope, { name, code: record.code }, manifest.governs, [])
  scope.installed.push(name)
}

/** Records the code, and gives the step that runs `init` or `migrate` and checks what is left. */
function register(scope: CallScope, loaded: Loaded): () => void {
  const { code, manifest } = loaded
  const { catalog, state } = scope
  const { name, kind, version, governs, hooks } = manifest
  const old = catalog.find(name, state)
  if (old) {
    if (old.record.kind !== kind) throw incompatible(name, `it is deployed as a ${old.record.kind}`)
    if (version < old.record.version)
      throw incompatible(name, `version ${version} is below the deployed ${old.record.version}`)
    checkTablesKept(scope, manifest, old.manifest)
  }
  const revision = (old?.record.revision ?? 0) + 1
  const switched = old && switchTables(scope, loaded, old)
  const { shapes, lastStaged, isCutShort } = switched ?? {}
  const { kept, added, dropped } = planIndexes(manifest, old, revision, switched)
  const functions = { methods: Object.keys(manifest.methods), queries: Object.keys(manifest.queries) }
  const policies = old?.record.policies ?? []
  save(scope, { name, kind, version, code, revision, ...functions, policies, indexes: kept, shapes, lastStaged })
  if (kind === 'policy') attach(scope, { name, code }, old?.manifest.governs ?? [], governs)

  return () => {
    if (isCutShort) return
    const hook = !old ? 'init' : version > old.record.version ? 'migrate' : undefined
    if (hook && hooks.includes(hook)) {
      const deployed = catalog.named(name, state)
      const tables = deployed.tables.map((table) => ({ ...table, former: old && own(old.manifest.tables, table.name) }))
      const frame = frameOf(scope, { ...deployed, tables }, true)
      const input = { entry: Entry[hook], args: `${old?.record.version ?? 0}`, id: scope.nextId(name), via: REGISTRY }
      // An async hook gives a promise, which the guest refuses to encode.
      runGuest(frame, input)
    }
    if (!old) return
    const { tables } = layoutOf(manifest, added)
    for (const table of tables.filter(({ name }) => !switched!.tables.includes(name))) {
      const shape = shapes && tableNamed(catalog.named(name, state), table.name).shape
      checkStoredRows(scope, { ...table, shape }, own(old.manifest.tables, table.name))
    }
    if (Object.keys(added).length + dropped.length === 0) return
    save(scope, { ...catalog.named(name, state).record, indexes: { ...kept, ...added }, dropped })
    backfill(scope, name)
  }
}

/** Every record is in place before any `init` runs, so a call that one makes is governed by the new policies. */
export function install(scope: CallScope, codes: readonly Hex[], atGenesis = false): Loaded[] {
  const all = [...new Set(codes)].map((code) => uploaded(scope, code))
  const names = all.map(({ manifest }) => manifest.name)
  const repeated = names.find((name, index) => names.indexOf(name) !== index)
  if (repeated) throw refusal('INVALID_CODE', `two different pieces of code are both named ${repeated}`)
  const reserved = atGenesis ? undefined : names.find(isBuiltIn)
  if (reserved) throw refusal('RESERVED_NAME', `${reserved}: names that start with _ are for built-in contracts`)
  const ordered = ['contract', 'policy'].flatMap((kind) => all.filter(({ manifest }) => manifest.kind === kind))
  for (const finish of ordered.map((loaded) => register(scope, loaded))) finish()
  return all
}
