import { checkHeight, checkName, checkOptions } from '../calls/values.js'
import type { Caller } from '../connection/caller.js'
import { invalidArgument } from '../error.js'
import { parseCursor, type StreamKind } from './cursor.js'

export interface StreamOptions {
  contract?: string
  /** A height, included; an item's cursor, to go on after it; or `'now'`. By default, the beginning. */
  from?: number | string
  /** A height, included, or `'now'`. Without it the stream waits for more, for ever. */
  until?: number | 'now'
  /** How long the network may be out of reach before the stream fails. By default it waits. */
  timeoutMs?: number
  /** Ends the stream, as `break` and `ledger.close()` do. */
  signal?: AbortSignal
}

export interface EventOptions extends StreamOptions {
  /** Only events of this name. */
  name?: string
}

export interface ChangeOptions extends StreamOptions {
  table?: string
}

/** Checks the options at once. What reads the items is loaded when the first is asked for. */
export function stream<Item>(
  caller: Caller,
  kind: StreamKind,
  options: EventOptions & ChangeOptions,
): AsyncGenerator<Item, void> {
  const nameOption = kind === 'events' ? 'name' : 'table'
  checkOptions(options, ['contract', nameOption, 'from', 'until', 'timeoutMs', 'signal'])
  const { contract = null, [nameOption]: name = null, from = 0, until, timeoutMs, signal } = options
  if (contract !== null) checkName('contract', contract)
  if (name !== null) checkName(nameOption, name)
  if (kind === 'changes' && name !== null && contract === null) throw invalidArgument('table', 'name its contract too')
  if (typeof from !== 'string') checkHeight('from', from)
  if (until !== undefined && until !== 'now') checkHeight('until', until)
  const { connection } = caller.isConnected ? caller : caller.root
  if (typeof from === 'string' && from !== 'now')
    parseCursor(caller.isConnected ? connection.network : undefined, kind, from)
  const startUs = from === 'now' ? connection.nowUs() : 0
  return (async function* () {
    const { feed } = await import('./lazy.js')
    yield* feed(caller, { kind, contract, name, from, startUs, until, timeoutMs, signal }) as AsyncGenerator<Item, void>
  })()
}
