import { inspect } from 'node:util'
import { promiseHooks } from 'node:v8'

export interface Watched<T> {
  value: T
  /** The first line of the first error that a promise took. */
  rejection: string | undefined
  /** Whether a callback is due. */
  isWaiting: boolean
}

/** Runs synchronous work, and tells what it left in promises. None of them will be reported as unhandled. */
export function watchPromises<T>(work: () => T): Watched<T> {
  const made: Promise<unknown>[] = []
  const awaited: Promise<unknown>[] = []
  const stop = promiseHooks.onInit((promise, parent) => {
    made.push(promise)
    if (parent) awaited.push(parent)
  })
  let value: T
  try {
    value = work()
  } finally {
    stop()
  }
  // Only `inspect` shows a promise's state without waiting for it.
  const rejection = made.map((promise) => /^Promise \{\s+<rejected> (.*)/.exec(inspect(promise))?.[1]).find(Boolean)
  const isWaiting = awaited.some((promise) => !/^Promise \{\s+<pending>/.test(inspect(promise)))
  for (const promise of made) promise.catch(() => {})
  return { value, rejection, isWaiting }
}
