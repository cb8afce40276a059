/** `_ledger`: the contract that the replica itself implements. */
import { t, type Fields } from '@psephos/contract'
import { encodeValue, isOverseer, LEDGER, type DeployedManifest, type FunctionManifest } from '@psephos/core'
import { JOB_STATES, REFUSE_JOB, RUN_JOB } from '@psephos/protocol/jobs'
import type { CallScope } from '../calls/scope.js'
import { functionsOf } from '../code/catalog.js'
import { Failed } from '../failed.js'
import { RUNTIME_LIMITS } from '../limits.js'
import { backfill, unfinishedIndexes } from './backfill.js'
import { commit, findStale, readPage, readRow, readRows, underCode } from './interactive.js'
import { listJobs, showJob } from './job-lists.js'
import { upgrade } from './upgrade.js'
import { stepUpgrade } from './upgrade-step.js'
import { listUpgrades } from './upgrade-work.js'

interface Handler extends FunctionManifest {
  /** Gives value text. */
  run(scope: CallScope, args: never): string
}

function handler(fields: Fields, run: Handler['run']): Handler {
  return { args: t.object(fields).descriptor, allow: 'everyone', run }
}

function listContracts({ catalog, state }: CallScope, { after }: { after?: string }): string {
  return encodeValue(
    catalog.records(state, after).map((record) => {
      const { name, kind, version, code, methods, queries, policies } = record
      return {
        name,
        kind,
        version,
        code,
        methods,
        queries,
        policies: policies.map((policy) => policy.name),
        building: unfinishedIndexes(record),
      }
    }),
  )
}

/** Anyone may move a backfill on, but a failure's data quotes a row, which only overseers may read. */
function stepBackfill(scope: CallScope, { contract, rows }: { contract: string; rows?: number }): string {
  const { complete, obstacle } = backfill(scope, contract, rows)
  if (!obstacle) return encodeValue({ complete })
  const { kind, reason, message } = obstacle.outcome
  throw isOverseer(scope.caller) ? obstacle : new Failed(kind, reason, message)
}

const name = t.string({ max: 200 })
const code = t.optional(name)
const row = { contract: name, table: name, key: t.unknown() }
const rows = t.array(t.object({ ...row, value: t.unknown() }))
const scan = { contract: name, table: name, index: t.optional(name), options: t.optional(t.record(t.unknown())) }
const observations = {
  reads: t.optional(rows),
  ranges: t.optional(t.array(t.object({ ...scan, page: t.unknown() }))),
}

const METHODS: Record<string, Handler> = {
  commit: handler({ ...observations, writes: rows, ordinary: t.optional(t.boolean()) }, commit),
  backfill: handler(
    { contract: name, rows: t.optional(t.int({ min: 1, max: RUNTIME_LIMITS.backfillRows })) },
    stepBackfill,
  ),
  upgradeRows: handler(
    { contract: name, rows: t.optional(t.int({ min: 1, max: RUNTIME_LIMITS.upgradeRows })) },
    stepUpgrade,
  ),
  upgrade: handler({}, upgrade),
}

const QUERIES: Record<string, Handler> = {
  whoami: handler({}, ({ caller: { id, member, roles } }) => encodeValue({ id, member, roles })),
  contracts: handler({ after: t.optional(name) }, listContracts),
  manifest: handler({ name }, ({ catalog, state }, args: { name: string }) => {
    if (args.name === LEDGER) return encodeValue(MANIFEST)
    const { manifest, record } = catalog.named(args.name, state)
    return encodeValue({ ...manifest, code: record.code, policies: record.policies.map((policy) => policy.name) })
  }),
  upgrades: handler({}, listUpgrades),
  jobs: handler(
    { state: t.optional(t.enum(JOB_STATES)), contract: t.optional(name), after: t.optional(name) },
    listJobs,
  ),
  job: handler({ id: name }, showJob),
  get: handler(row, readRow),
  rows: handler(
    { contract: name, table: name, keys: t.array(t.unknown(), { max: RUNTIME_LIMITS.scanRows }), code },
    underCode(readRows),
  ),
  scan: handler({ ...scan, code }, underCode(readPage)),
  holds: handler(observations, (scope, args) => `${findStale(scope, args) === undefined}`),
}

function declared(handlers: Record<string, Handler>): Record<string, FunctionManifest> {
  return Object.fromEntries(Object.entries(handlers).map(([name, { args, allow }]) => [name, { args, allow }]))
}

export const ENACT = 'enact'

/** These change the caller, so the executor runs each itself, as a transaction's only call. */
const LONE_CALLS: Record<string, FunctionManifest> = {
  [ENACT]: { args: t.object({ id: name }).descriptor, allow: 'everyone' },
  [RUN_JOB]: { args: t.object({ id: name }).descriptor, allow: [{ role: 'node' }] },
  [REFUSE_JOB]: { args: t.object({ id: name, reason: t.string({ max: 1000 }) }).descriptor, allow: [{ role: 'node' }] },
}

export function isLoneCall(method: string): boolean {
  return Object.hasOwn(LONE_CALLS, method)
}

const MANIFEST: DeployedManifest = {
  format: 1,
  kind: 'contract',
  name: LEDGER,
  version: 1,
  methods: { ...declared(METHODS), ...LONE_CALLS },
  queries: declared(QUERIES),
  tables: {},
  callableBy: [],
  hooks: [],
  governs: [],
  settings: t.object({}).descriptor,
  code: '',
  policies: [],
}

export const LEDGER_FUNCTIONS = functionsOf(MANIFEST)

/** For a name in `LEDGER_FUNCTIONS` that is no lone call, with arguments that fit. */
export function runLedgerCall(scope: CallScope, name: string, args: unknown): string {
  return (METHODS[name] ?? QUERIES[name])!.run(scope, args as never)
}
