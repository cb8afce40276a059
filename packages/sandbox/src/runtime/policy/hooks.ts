/** Runs policies' hooks on the calls that they govern. */
import { Entry, Op } from '@psephos/contract/calls'
import { decodeKey, decodeValue, encodeValue, UNDEFINED_TEXT } from '@psephos/core'
import { runGuest } from '../calls/guest.js'
import type { Frame, MadeCall, CallScope } from '../calls/scope.js'
import { tableNamed, type Deployed } from '../code/catalog.js'
import type { Loaded } from '../code/programs.js'
import { Failed, outcomeOf, refusal } from '../failed.js'
import { HOST_COSTS } from '../limits.js'
import { valueAfter, type NetChange } from '../state/changes.js'
import { fromStored } from '../state/shapes.js'

/** What only a `vote` hook has. */
export interface Voting {
  readonly member: string
  /** Value text. */
  readonly settings: string
}

function describeChange({ first, last }: NetChange): object {
  const { table, stateKey, kind } = last
  const added = kind === 'add' ? last.added - (first.previous?.added ?? 0n) : undefined
  return {
    contract: table.contract,
    table: table.name,
    key: decodeKey(stateKey.slice(table.prefix.length)),
    kind,
    added,
  }
}

/** The value text of the events that a call emitted. */
export function eventsOf({ scope, events }: MadeCall): string {
  const texts = scope.events
    .slice(...events)
    .map(({ contract, data, name }) => `{"contract":"${contract}","data":${data},"name":${JSON.stringify(name)}}`)
  return `[${texts.join(',')}]`
}

/** Runs `require`, or `vote` if `voting` is given, on `scope`'s state. Gives the text that the hook returned. */
export function runHook(scope: CallScope, loaded: Loaded, call: MadeCall, voting?: Voting): string {
  const { catalog, state, fuel } = scope
  const tables = [...catalog.layoutOfPolicy(loaded).tables]
  const frame: Frame = { scope, loaded, tables, writable: !voting }
  let changes: NetChange[] = []
  const input = {
    entry: voting ? Entry.vote : Entry.require,
    args: call.args,
    id: scope.request.id,
    via: call.via,
    name: call.method,
    contract: call.contract,
    member: voting?.member,
  }
  return runGuest(frame, input, (_, op, a, b) => {
    if (op === Op.settings) {
      if (voting) return voting.settings
      throw refusal('NOT_AVAILABLE', 'settings differ between members, so only vote can read them')
    }
    if (op === Op.events) {
      fuel.charge(HOST_COSTS.row * (call.events[1] - call.events[0]))
      return eventsOf(call)
    }
    if (op === Op.writes) {
      fuel.charge(HOST_COSTS.row * (call.changes[1] - call.changes[0]))
      changes = call.scope.changes.between(...call.changes)
      return encodeValue(changes.map(describeChange))
    }
    if (op === Op.before || op === Op.after) {
      const change = changes[Number(a)]
      if (!change) return undefined
      const written = op === Op.before ? change.first.previous : change.last
      const text = valueAfter(written, change.last, state)
      return text && !written ? fromStored(scope, change.last.table, change.last.stateKey, text) : text
    }
    if (op !== Op.openTable) return scope.answer(frame, op, a, b)
    const table = tableNamed(catalog.named(a, state), b)
    return `[${tables.push(table) - 1},"${table.kind}"]`
  })
}

function enforce(scope: CallScope, policy: Loaded, call: MadeCall): void {
  const { name } = policy.manifest
  try {
    const demand = runHook(scope, policy, call)
    if (demand !== UNDEFINED_TEXT) scope.demands.add(name, decodeValue(demand))
  } catch (error) {
    const { kind, reason, message, data } = outcomeOf(error)
    if (kind !== 'contract') throw error
    const failed = new Failed('forbidden', reason, `the require hook of ${name} failed: ${message}`, data)
    throw Object.assign(failed, { frames: error instanceof Failed ? error.frames : [] })
  }
}

/** Runs `work` as one call to a contract, and then the `require` hook of each of its policies. */
export function govern<T>(
  scope: CallScope,
  { record }: Deployed,
  { method, args, via }: Pick<MadeCall, 'method' | 'args' | 'via'>,
  work: () => T,
): T {
  const { changes, events, catalog, state } = scope
  const firstChange = changes.length
  const firstEvent = events.length
  const result = work()
  const call: MadeCall = {
    caller: scope.caller,
    contract: record.name,
    method,
    args,
    via,
    policies: record.policies.map(({ code }) => catalog.programs.deployed(code, state)),
    changes: [firstChange, changes.length],
    events: [firstEvent, events.length],
    scope,
  }
  scope.made.push(call)
  for (const policy of call.policies) if (policy.manifest.hooks.includes('require')) enforce(scope, policy, call)
  return result
}
