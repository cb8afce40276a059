import type { AnyContract, Infer, Key } from '@psephos/contract'
import type { Hex } from '@psephos/core'
import { decodeValue, parseStateKey } from '@psephos/core/values'
import type { FeedEntry } from '@psephos/protocol'
import { cursorOf } from './cursor.js'

interface Placed {
  readonly height: number
  /** The transaction's timestamp, in milliseconds since 1970. */
  readonly time: number
  /** Who made the transaction. Shown to that user, and to nodes, officers and auditors. */
  readonly caller: string | undefined
  /** Pass it as `from` to go on after this item. */
  readonly cursor: string
}

export interface LedgerEvent<Name = string, Data = unknown> extends Placed {
  /** The transaction's id. */
  readonly id: string
  readonly contract: string
  readonly name: Name
  readonly data: Data
}

type Declared<C extends AnyContract> = NonNullable<C['events']>

/** The events that a contract declares, told apart by `name`. */
export type EventOf<C extends AnyContract> = {
  [N in keyof Declared<C> & string]: LedgerEvent<N, Infer<Declared<C>[N]>>
}[keyof Declared<C> & string]

export interface Change<Value = unknown> extends Placed {
  /** The transaction's id. A row of the genesis has none. */
  readonly id: string | undefined
  readonly contract: string
  readonly table: string
  readonly key: Key
  readonly op: 'put' | 'delete' | 'add'
  /** The new value, or for `add` the amount added to a counter. Undefined for `delete`. */
  readonly value: Value | undefined
  /** Whether this is its transaction's last change in this stream: a mirror that stops here is consistent. */
  readonly last: boolean
}

/** The items of an entry whose number is above `after`. */
export type ItemsOf<Item> = (network: Hex, entry: FeedEntry, after: number) => Item[]

export const eventsOf: ItemsOf<LedgerEvent> = (network, entry, after) =>
  entry.events
    .filter(([number]) => number > after)
    .map(([number, { contract, name, data }]) => ({
      contract,
      name,
      data: decodeValue(data),
      id: entry.id!,
      height: entry.height,
      time: Math.floor(entry.timeUs / 1000),
      caller: entry.caller ?? undefined,
      cursor: cursorOf(network, 'events', entry, number),
    }))

export const changesOf: ItemsOf<Change> = (network, entry, after) =>
  entry.writes
    .filter(([number]) => number > after)
    .map(([number, stateKey, op, value], at, all) => {
      // V8 is many times slower to add fields to an object that began as a spread.
      const { contract, table, key } = parseStateKey(stateKey)!
      return {
        contract,
        table,
        key,
        op,
        value: op === 'put' ? decodeValue(value) : op === 'add' ? BigInt(value) : undefined,
        last: at === all.length - 1,
        id: entry.id ?? undefined,
        height: entry.height,
        time: Math.floor(entry.timeUs / 1000),
        caller: entry.caller ?? undefined,
        cursor: cursorOf(network, 'changes', entry, number),
      }
    })
