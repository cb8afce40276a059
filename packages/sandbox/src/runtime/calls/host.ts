/** Answers what a running guest asks. Nothing that it sends is trusted, the number of the operation included. */
import { BARE_KEY, FAILED, Op, TABLE_OPS, Verb } from '@psephos/contract/calls'
import {
  checkValue,
  decodeValue,
  encodeValue,
  InvalidValue,
  isBuiltIn,
  LEDGER,
  own,
  quote,
  within,
  type Call,
  type Descriptor,
} from '@psephos/core'
import type { Request, Principal } from '@psephos/protocol'
import { principalOfContract, principalOfUser } from '../principals.js'
import { systemCall } from '../built-in/system.js'
import type { Catalog, Table } from '../code/catalog.js'
import { isUserOrMember } from '../code/manifest.js'
import { listed, outcomeOf, refusal } from '../failed.js'
import { HOST_COSTS } from '../limits.js'
import { MemoryState } from '../state/memory.js'
import { MeteredState } from '../state/metered.js'
import { addToCounter, deleteRow, putRow, rowKey } from '../state/rows.js'
import { scanPage } from '../state/scan.js'
import { getRow } from '../state/shapes.js'
import { callAsSelf, callNested } from './invoke.js'
import { cancel, schedule } from './schedule.js'
import { CallScope, type Frame } from './scope.js'
import type { Source } from './shard-view.js'
import { upgradeRow } from './upgrade-row.js'

const STRING: Descriptor = { type: 'string' }
const TARGET: Descriptor = { type: 'tuple', items: [STRING, STRING] }
const CLAIM: Descriptor = {
  type: 'object',
  fields: {
    source: { type: 'tuple', items: [STRING, STRING, STRING] },
    args: { type: 'record', of: { type: 'unknown' } },
  },
}
const ADDRESSED_EVENT: Descriptor = {
  type: 'object',
  fields: { data: { type: 'unknown' }, to: { type: 'optional', of: { type: 'array', of: STRING } } },
}
const EVENT_NAME_LENGTH = 200

export function openScope(catalog: Catalog, request: Request, caller: Principal, state: MeteredState): CallScope {
  return new CallScope(catalog, request, caller, state, answer, upgradeRow)
}

/** For upgrading rows outside any request, which needs no state, caller or committee. */
export function scopeForRows(catalog: Catalog): CallScope {
  const request = { id: '', caller: '', calls: [], timeMs: 0, committee: undefined as never }
  return openScope(catalog, request, principalOfContract(LEDGER), new MeteredState(new MemoryState()))
}

function answer(frame: Frame, op: number, a: string, b: string): string | undefined {
  const { scope, loaded } = frame
  scope.fuel.charge(HOST_COSTS.operation + HOST_COSTS.character * (a.length + b.length))
  // These may fail after some of their writes, so the guest gets no chance to catch the error and go on.
  if (op === Op.call || op === Op.query) return callNested(frame, callOf(a, b), frame.writable && op === Op.call)
  if (op === Op.callAsSelf || op === Op.queryAsSelf)
    return callAsSelf(withAccount(frame), callOf(a, b), frame.writable && op === Op.callAsSelf)
  // A contract that caught this would deliver without its payment.
  if (op === Op.claim) return claim(frame, a, b)
  if (op === Op.system && isBuiltIn(loaded.manifest.name)) return encodeValue(systemCall(frame, a, decodeValue(b)))
  try {
    if (op >= TABLE_OPS) return useTable(frame, frame.tables[Math.floor(op / TABLE_OPS) - 1], op % TABLE_OPS, a, b)
    if (op === Op.emit) return emit(frame, a, decodeValue(b), undefined)
    if (op === Op.user) return encodeValue(principalOfUser(a, scope.state, scope.request.committee))
    if (op === Op.shard) return encodeValue(scope.shards.name)
    if (op === Op.linked) return scope.shards.linkedText()
    if (op === Op.schedule || op === Op.cancel) {
      checkWritable(withAccount(frame))
      return encodeValue(op === Op.schedule ? schedule(frame, decodeValue(a), b) : cancel(frame, decodeValue(a)))
    }
    if (op !== Op.emitTo) throw refusal('NOT_AVAILABLE', 'that is not available here')
    const event = decodeValue(b) as { data: unknown; to?: string[] }
    checkValue(ADDRESSED_EVENT, event)
    return emit(frame, a, event.data, event.to)
  } catch (error) {
    const { kind, reason, message, data } = outcomeOf(error)
    if (kind === 'limit') throw error
    scope.fuel.charge(HOST_COSTS.refusal)
    return FAILED + JSON.stringify([reason, message, data])
  }
}

function callOf(targetText: string, args: string): Call {
  const target = decodeValue(targetText)
  checkValue(TARGET, target)
  const [contract, method] = target as [string, string]
  return { contract, method, args }
}

function claim({ scope, loaded: { manifest }, writable }: Frame, sourceText: string, argsText: string): string {
  if (!writable || manifest.kind !== 'contract') throw refusal('READ_ONLY', "only a contract's method can claim a call")
  const [source, args] = [decodeValue(sourceText), decodeValue(argsText)]
  checkValue(CLAIM, { source, args })
  return scope.shards.claim(manifest.name, source as Source, args as Record<string, unknown>)
}

function withAccount(frame: Frame): Frame {
  if (frame.loaded.manifest.kind === 'contract') return frame
  throw refusal('NOT_AVAILABLE', 'a policy has no account, and no jobs')
}

function checkWritable({ writable }: Frame): void {
  if (!writable) throw refusal('READ_ONLY', 'a query, an allow function or a vote hook cannot write or emit')
}

function useTable(frame: Frame, table: Table | undefined, form: number, a: string, b: string): string | undefined {
  const { scope } = frame
  if (!table) throw refusal('UNKNOWN_TABLE', 'there is no such table')
  const verb = form % BARE_KEY
  const key = form >= BARE_KEY ? a : decodeValue(a)
  if (verb === Verb.get) return getRow(scope, table, rowKey(table, key))
  if (verb === Verb.has) return `${scope.state.get(rowKey(table, key)) !== undefined}`
  if (verb === Verb.scan) {
    const [page, rows] = scanPage(scope, table, b === '' ? undefined : b, key)
    scope.fuel.charge(HOST_COSTS.scan + HOST_COSTS.row * rows)
    return page
  }
  checkWritable(frame)
  if (table.contract !== frame.loaded.manifest.name)
    throw refusal('READ_ONLY', "another contract's table cannot be written")
  if (verb === Verb.put) putRow(scope, table, key, decodeValue(b))
  else if (verb === Verb.add) addToCounter(scope, table, key, decodeValue(b))
  else if (verb === Verb.delete) deleteRow(scope, table, key)
  else throw refusal('NOT_AVAILABLE', 'a table has no such operation')
}

function emit(frame: Frame, name: string, data: unknown, to: string[] | undefined): undefined {
  checkWritable(frame)
  const { events, name: contract } = frame.loaded.manifest
  if (name === '' || name.length > EVENT_NAME_LENGTH || !name.isWellFormed()) {
    throw new InvalidValue(`an event's name has 1 to ${EVENT_NAME_LENGTH} characters`)
  }
  const stranger = to?.find((reader) => !isUserOrMember(reader))
  if (stranger !== undefined) throw new InvalidValue(`${quote(stranger)} is neither a user nor a member`, 'to')
  if (events) {
    const schema = own(events, name)
    if (!schema)
      throw refusal('UNKNOWN_EVENT', `no event is named ${quote(name)}; declared are: ${listed(Object.keys(events))}`)
    try {
      checkValue(schema, data)
    } catch (error) {
      throw within(name, error)
    }
  }
  const event = { contract, name, data: encodeValue(data), to: to ?? null }
  frame.scope.state.countOutput(Buffer.byteLength(contract + name + event.data + (to ? JSON.stringify(to) : '')))
  frame.scope.events.push(event)
}
