import type { Key } from '@psephos/core/values'
import type { Caller } from '../connection/caller.js'
import type { Change } from './items.js'
import type { HistoryOptions } from './row-changes.js'

export type { HistoryOptions }

/** `for await` reads it page by page; `await` gives it whole. */
export type History<Value> = AsyncIterable<Change<Value>> & Promise<Change<Value>[]>

export function history<Value>(
  caller: Caller,
  row: [contract: string, table: string, key: Key],
  options: HistoryOptions,
): History<Value> {
  async function* changes(): AsyncGenerator<Change<Value>> {
    yield* (await import('./lazy.js')).rowChanges<Value>(caller, row, options)
  }
  async function collect(): Promise<Change<Value>[]> {
    const all = []
    for await (const change of changes()) all.push(change)
    return all
  }
  let whole: Promise<Change<Value>[]> | undefined
  return {
    [Symbol.asyncIterator]: changes,
    [Symbol.toStringTag]: 'History',
    then: (onChanges, onError) => (whole ??= collect()).then(onChanges, onError),
    catch: (onError) => (whole ??= collect()).catch(onError),
    finally: (onEnd) => (whole ??= collect()).finally(onEnd),
  }
}
