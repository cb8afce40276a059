import type { Figures } from '../harness/bench.js'
import { median } from '../report/statistics.js'

/** Times operations one after another, and keeps the median of each under its name. */
export class Stopwatch {
  readonly figures: Figures = {}

  constructor(private readonly runs: number) {}

  /** Gives the last run's result. */
  async time<T>(name: string, operation: () => T, runs = this.runs): Promise<Awaited<T>> {
    const timesMs: number[] = []
    let result!: Awaited<T>
    while (timesMs.length < runs) {
      const startMs = performance.now()
      try {
        result = await operation()
      } catch (cause) {
        throw new Error(`${name} failed: ${cause}`, { cause })
      }
      timesMs.push(performance.now() - startMs)
    }
    this.figures[`${name}Ms`] = median(timesMs)
    return result
  }

  once<T>(name: string, operation: () => T): Promise<Awaited<T>> {
    return this.time(name, operation, 1)
  }

  async each(operations: Record<string, () => unknown>): Promise<void> {
    for (const [name, operation] of Object.entries(operations)) await this.time(name, operation)
  }
}
