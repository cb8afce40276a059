import type { TableManifest } from '@psephos/core/values'
import type { State } from '../state.js'
import { BARE_KEY, Form, TABLE_OPS, Verb } from './calls.js'
import { host } from './host.js'

/** Whether a write is allowed is for the replica to say, so readers and writers are the same objects. */
export function tableOf(number: number, kind: TableManifest['kind']): object {
  const base = TABLE_OPS * (1 + number) + Form.answer
  // One function deep, as a call costs much in the sandbox.
  const withKey = (verb: number) => {
    const [op, bareOp] = [base + verb + Form.a, base + verb + BARE_KEY]
    return (key: unknown) => host(typeof key === 'string' ? bareOp : op, key)
  }
  const withValue = (verb: number) => {
    const [op, bareOp] = [base + verb + Form.b + Form.a, base + verb + Form.b + BARE_KEY]
    return (key: unknown, value: unknown) => host(typeof key === 'string' ? bareOp : op, key, value)
  }
  const [get, has, remove, put] = [withKey(Verb.get), withKey(Verb.has), withKey(Verb.delete), withValue(Verb.put)]
  const scanBy =
    (index: string) =>
    (options: unknown = {}) =>
      host(base + Verb.scan + Form.a, options, index)
  const scan = scanBy('')
  if (kind === 'table')
    return { get, has, put, delete: remove, scan, by: (index: string) => ({ scan: scanBy(`${index}`) }) }
  if (kind === 'set') return { has, add: (key: unknown) => put(key, true), delete: remove, scan }
  return { get: (key: unknown) => get(key) ?? 0n, add: withValue(Verb.add), scan }
}

export function tablesOf(state: State): object {
  const names = Object.keys(state).sort()
  return Object.fromEntries(names.map((name, number) => [name, tableOf(number, state[name]!.manifest.kind)]))
}
