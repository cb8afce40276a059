import { encodeValue, type TableManifest } from '@psephos/core/values'
import type { State } from '../state.js'
import { BARE_KEY, TABLE_OPS, Verb } from './calls.js'
import { ask } from './host.js'

/** Whether a write is allowed is for the replica to say, so readers and writers are the same objects. */
export function tableOf(number: number, kind: TableManifest['kind']): object {
  const base = TABLE_OPS * (1 + number)
  const withKey = (verb: number) => {
    const op = base + verb
    const bareOp = op + BARE_KEY
    return (key: unknown, value?: string) => {
      if (typeof key === 'string') return ask(bareOp, key, value)
      return ask(op, typeof key === 'number' && key === (key | 0) ? key | 0 : encodeValue(key), value)
    }
  }
  const [read, test, write, erase, add] = [
    withKey(Verb.get),
    withKey(Verb.has),
    withKey(Verb.put),
    withKey(Verb.delete),
    withKey(Verb.add),
  ]
  const get = (key: unknown) => read(key)
  const has = (key: unknown) => test(key)
  const put = (key: unknown, value: unknown) => write(key, encodeValue(value))
  const remove = (key: unknown) => erase(key)
  const scanBy =
    (index: string) =>
    (options: unknown = {}) =>
      ask(base + Verb.scan, encodeValue(options), index)
  const scan = scanBy('')
  if (kind === 'table')
    return { get, has, put, delete: remove, scan, by: (index: string) => ({ scan: scanBy(`${index}`) }) }
  if (kind === 'set') return { has, add: (key: unknown) => put(key, true), delete: remove, scan }
  return {
    get: (key: unknown) => get(key) ?? 0n,
    add: (key: unknown, amount: unknown) => add(key, encodeValue(amount)),
    scan,
  }
}

export function tablesOf(state: State): object {
  const names = Object.keys(state).sort()
  return Object.fromEntries(names.map((name, number) => [name, tableOf(number, state[name]!.manifest.kind)]))
}
