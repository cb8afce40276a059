import { FEED, type FeedPage, type Position } from '@psephos/protocol'
import { checkHeight, checkName, checkOptions } from '../calls/values.js'
import type { Caller } from '../connection/caller.js'
import { hasCode, invalidArgument } from '../error.js'
import { parseCursor, type Bookmark, type StreamKind } from './cursor.js'
import { errorOfName, manifestOf } from './filters.js'
import { heightBefore, heightNow, sealedThrough } from './head.js'
import type { ItemsOf } from './items.js'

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

const RETRY_MS = 250

/** Sealed items in order. Nodes keep nothing for it: each page is asked for when the one before is being read. */
export function stream<Item>(
  caller: Caller,
  kind: StreamKind,
  itemsOf: ItemsOf<Item>,
  options: EventOptions & ChangeOptions,
): AsyncGenerator<Item, void> {
  const nameOption = kind === 'events' ? 'name' : 'table'
  checkOptions(options, ['contract', nameOption, 'from', 'until', 'timeoutMs', 'signal'])
  const { contract = null, [nameOption]: name = null, from = 0, until, timeoutMs, signal } = options
  const { connection } = caller
  if (contract !== null) checkName('contract', contract)
  if (name !== null) checkName(nameOption, name)
  if (kind === 'changes' && name !== null && contract === null) throw invalidArgument('table', 'name its contract too')
  if (typeof from !== 'string') checkHeight('from', from)
  if (until !== undefined && until !== 'now') checkHeight('until', until)
  const start: Bookmark =
    typeof from === 'string' && from !== 'now'
      ? parseCursor(connection.network, kind, from)
      : { height: from === 'now' ? 0 : from, index: 0, item: -1 }
  const startUs = from === 'now' ? connection.nowUs() : 0

  async function* items(): AsyncGenerator<Item, void> {
    const stop = new AbortController()
    const abort = (): void => stop.abort()
    signal?.addEventListener('abort', abort)
    const isOver = (): boolean => stop.signal.aborted || signal?.aborted === true || caller.isClosed
    const patiently = async <T>(step: (wait: ReturnType<Caller['wait']>) => Promise<T>): Promise<T> => {
      for (;;) {
        try {
          return await step(caller.wait({ timeoutMs, signal: stop.signal }))
        } catch (error) {
          const passing = hasCode(error, 'RATE_LIMITED') || (hasCode(error, 'UNAVAILABLE') && timeoutMs === undefined)
          if (!passing || isOver()) throw error
          await connection.sleep(RETRY_MS)
        }
      }
    }
    const fetchPage = async (position: Position, last: number): Promise<FeedPage> => {
      while (connection.head.height < position.height) {
        // An idle network takes this long to answer, and is not out of reach.
        const idleUs = connection.client.genesis.timing.idleMs * 1000
        await patiently((wait) =>
          sealedThrough(caller, connection.head.throughUs + 1, { ...wait, endUs: wait.endUs + idleUs }),
        )
      }
      const question = { kind, from: position, until: Math.min(last, connection.head.height), contract, name }
      return patiently((wait) => caller.ask(FEED, question, wait, { agreement: 'oneCorrect' }))
    }
    try {
      if (isOver()) return
      if (from === 'now') start.height = (await patiently((wait) => heightBefore(caller, startUs, wait))) + 1
      const last = until === 'now' ? await patiently((wait) => heightNow(caller, wait)) : (until ?? Infinity)
      const manifest =
        contract !== null && name !== null && (await patiently((wait) => manifestOf(caller, contract, wait)))
      let misnamed = manifest ? errorOfName(manifest, kind, name) : undefined
      const present = misnamed ? Math.min(last, await patiently((wait) => heightNow(caller, wait))) : last
      if (misnamed && start.height > present) throw misnamed
      for (let coming = start.height <= last ? fetchPage(start, last) : undefined; coming;) {
        const { entries, next }: FeedPage = await coming
        coming = next.height <= last ? fetchPage(next, last) : undefined
        coming?.catch(() => {})
        if (entries.length > 0) misnamed = undefined
        if (misnamed && next.height > present) throw misnamed
        for (const entry of entries) {
          if (entry.timeUs < startUs) continue
          const after = entry.height === start.height && entry.index === start.index ? start.item : -1
          for (const item of itemsOf(connection.network, entry, after)) {
            if (isOver()) return
            yield item
          }
        }
      }
    } catch (error) {
      if (!isOver()) throw error
    } finally {
      stop.abort()
      signal?.removeEventListener('abort', abort)
    }
  }
  return items()
}
