import { FEED, type FeedPage, type Position } from '@psephos/protocol'
import type { WaitOptions } from '../calls/types.js'
import type { Caller } from '../connection/caller.js'
import { hasCode } from '../error.js'
import { parseCursor, type Bookmark, type StreamKind } from './cursor.js'
import { errorOfName, manifestOf } from './filters.js'
import { heightBefore, heightNow, sealedThrough } from './head.js'
import { changesOf, eventsOf, type Change, type LedgerEvent } from './items.js'

/** A stream's options, once they are checked. */
interface Wanted extends WaitOptions {
  kind: StreamKind
  contract: string | null
  name: string | null
  from: number | string
  /** For a stream from `'now'`: when it was asked for. */
  startUs: number
  until: number | 'now' | undefined
}

const RETRY_MS = 250

/** Sealed items in order. Nodes keep nothing for it: each page is asked for when the one before is being read. */
export async function* feed(caller: Caller, wanted: Wanted): AsyncGenerator<LedgerEvent | Change, void> {
  const { kind, contract, name, from, startUs, until, timeoutMs, signal } = wanted
  const itemsOf = kind === 'events' ? eventsOf : changesOf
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
        await caller.root.connection.sleep(RETRY_MS)
      }
    }
  }
  const fetchPage = async (position: Position, last: number): Promise<FeedPage> => {
    const { connection } = caller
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
    await patiently((wait) => caller.connect(wait))
    const { network } = caller.connection
    const start: Bookmark =
      typeof from === 'string' && from !== 'now'
        ? parseCursor(network, kind, from)
        : { height: from === 'now' ? 0 : from, index: 0, item: -1 }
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
        for (const item of itemsOf(network, entry, after)) {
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
