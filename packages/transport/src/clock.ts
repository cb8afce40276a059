import type { Clock } from '@psephos/protocol'

let originMs = performance.timeOrigin

/** `Date.now()` counts whole milliseconds, so the monotonic clock supplies the fraction and is kept within its tick. */
function nowUs(): number {
  const earliestMs = Date.now()
  const elapsedMs = performance.now()
  const latestMs = Date.now() + 1
  const nowMs = Math.min(Math.max(originMs + elapsedMs, earliestMs), latestMs)
  if (nowMs === earliestMs || nowMs === latestMs) originMs = nowMs - elapsedMs
  return Math.floor(nowMs * 1000)
}

/** Browsers have no `setImmediate`, and slow a chain of `setTimeout(0)` to 4 ms a step. */
function deferByMessage(action: () => void): void {
  const { port1, port2 } = new MessageChannel()
  port1.onmessage = () => {
    port1.close()
    action()
  }
  port2.postMessage(null)
}

/** A longer delay overflows, and `setTimeout` then fires at once. */
const LONGEST_DELAY_MS = 2 ** 31 - 1

/** The real clock, on Node and in browsers. A pending `after` keeps a Node process alive. */
export const systemClock: Clock = {
  nowUs,
  monotonicUs: () => Math.floor(performance.now() * 1000),
  after(delayMs, action) {
    const timer = setTimeout(action, Math.min(Math.max(delayMs, 0), LONGEST_DELAY_MS))
    return () => clearTimeout(timer)
  },
  defer: typeof setImmediate === 'function' ? (action) => void setImmediate(action) : deferByMessage,
}
