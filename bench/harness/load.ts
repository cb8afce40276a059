import { setTimeout as sleep } from 'node:timers/promises'
import type { Receipt } from 'psephos'

/** One request. A transaction gives its receipt, so that its path is counted. */
export type Step = (lane: number) => Promise<Receipt | void>

/** What ended between two calls of `take`. */
export interface Sample {
  readonly seconds: number
  readonly latenciesMs: number[]
  readonly fast: number
  readonly slow: number
  /** Requests that ended in an error that promises they had no effect. */
  readonly dropped: number
  /** The longest time in which nothing committed. */
  readonly gapMs: number
  /** The CPU time of the load's processes, if they are not this one. */
  readonly othersCpuUs?: number
}

/** Of loads that ran side by side. Its gap is that of the load whose longest was shortest, so it may be too long. */
export function merged(samples: readonly Sample[]): Sample {
  const sum = (name: Exclude<keyof Sample, 'latenciesMs'>): number =>
    samples.reduce((total, sample) => total + (sample[name] ?? 0), 0)
  return {
    seconds: sum('seconds') / samples.length,
    latenciesMs: samples.flatMap(({ latenciesMs }) => latenciesMs),
    fast: sum('fast'),
    slow: sum('slow'),
    dropped: sum('dropped'),
    gapMs: Math.min(...samples.map(({ gapMs }) => gapMs)),
    othersCpuUs: sum('othersCpuUs'),
  }
}

const newTally = () => ({
  startMs: performance.now(),
  latenciesMs: [] as number[],
  fast: 0,
  slow: 0,
  dropped: 0,
  gapMs: 0,
})

/** Keeps a number of requests outstanding: each lane sends its next when its last one ends. */
export class Load {
  /** Since the start. */
  completed = 0
  #tally = newTally()
  #lastMs = performance.now()
  #isStopping = false
  #failure: { error: unknown } | undefined
  readonly #lanes: Promise<void>[]

  constructor(outstanding: number, step: Step, pause?: () => Promise<unknown>) {
    this.#lanes = Array.from({ length: outstanding }, async (_, lane) => {
      while (!this.#isStopping) {
        if (pause) await pause()
        const startMs = performance.now()
        try {
          this.#record(startMs, await step(lane))
        } catch (error) {
          if ((error as { code?: string }).code === 'DROPPED') this.#tally.dropped++
          else this.#fail(error)
        }
      }
    })
  }

  /** Waits until this many requests have completed since the start, one has failed, or the time is up. */
  async reach(count: number, endMs = Infinity): Promise<void> {
    while (this.completed < count && !this.#isStopping && performance.now() < endMs) await sleep(20)
  }

  take(): Sample {
    if (this.#failure) throw this.#failure.error
    const { startMs, gapMs, ...counts } = this.#tally
    this.#tally = newTally()
    const nowMs = this.#tally.startMs
    return { ...counts, seconds: (nowMs - startMs) / 1000, gapMs: Math.max(gapMs, nowMs - this.#lastMs) }
  }

  /** Waits for what is outstanding, and gives what ended since the last `take`. */
  async stop(): Promise<Sample> {
    this.#isStopping = true
    await Promise.all(this.#lanes)
    return this.take()
  }

  #record(startMs: number, receipt: Receipt | void): void {
    const tally = this.#tally
    const nowMs = performance.now()
    this.completed++
    tally.latenciesMs.push(nowMs - startMs)
    tally.gapMs = Math.max(tally.gapMs, nowMs - this.#lastMs)
    this.#lastMs = nowMs
    if (receipt) tally[receipt.certificate.path]++
  }

  #fail(error: unknown): void {
    this.#failure ??= { error }
    this.#isStopping = true
  }
}

/** Runs `work` on each number below `count`, `lanes` at a time. */
export async function inLanes(count: number, lanes: number, work: (number: number) => Promise<unknown>): Promise<void> {
  let next = 0
  const lane = async (): Promise<void> => {
    while (next < count) await work(next++)
  }
  await Promise.all(Array.from({ length: lanes }, lane))
}

/** Runs `work` on each span of `count` items, a few spans at a time. */
export function inSpans(
  count: number,
  work: (span: { from: number; count: number }) => Promise<unknown>,
): Promise<void> {
  const SPAN = 1000
  return inLanes(Math.ceil(count / SPAN), 3, (at) =>
    work({ from: at * SPAN, count: Math.min(SPAN, count - at * SPAN) }),
  )
}
