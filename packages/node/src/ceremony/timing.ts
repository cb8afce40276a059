import { DEFAULT_TIMING, type Timing } from '@psephos/core'
import { NodeError } from '../node-error.js'

/** Longer, and an idle member would be taken for silent. */
const MAX_IDLE_MS = 2000
/** More, and an idle member would be taken for behind. */
const MAX_IDLE_WINDOWS = 8

/** Fills in what is not given, in proportion to what is, and checks that a network can run by it. */
export function timingOf(given: Partial<Timing>): Timing {
  const { windowMs = DEFAULT_TIMING.windowMs, takeoverMs = DEFAULT_TIMING.takeoverMs } = given
  const {
    graceMs = 3 * takeoverMs,
    aheadMs = 2 * takeoverMs,
    idleMs = windowMs * Math.min(4, Math.floor(MAX_IDLE_MS / windowMs)),
  } = given
  const bounds: [what: string, ms: number, least: number, most: number][] = [
    ['the window', windowMs, 50, 1000],
    ['the takeover timeout', takeoverMs, 50, 2000],
    ['the grace period, which is at least twice the takeover timeout,', graceMs, 2 * takeoverMs, 10_000],
    ['how far ahead a timestamp may be', aheadMs, 100, 5000],
    ['the idle period', idleMs, windowMs, Math.min(MAX_IDLE_MS, MAX_IDLE_WINDOWS * windowMs)],
  ]
  for (const [what, ms, least, most] of bounds) {
    if (ms < least || ms > most)
      throw new NodeError('INVALID_ARGUMENT', `${what} must be from ${least} to ${most} ms, and is ${ms}`)
  }
  if (idleMs % windowMs !== 0)
    throw new NodeError('INVALID_ARGUMENT', `the idle period must be a multiple of the window's ${windowMs} ms`)
  return { windowMs, graceMs, aheadMs, takeoverMs, idleMs }
}
