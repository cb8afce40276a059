export const mean = (values: readonly number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length

export function percentile(values: readonly number[], percent: number): number {
  return Float64Array.from(values).sort()[Math.min(Math.floor((values.length * percent) / 100), values.length - 1)]!
}

export function median(values: readonly number[]): number {
  const sorted = Float64Array.from(values).sort()
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2
}

export interface Spread {
  median: number
  min: number
  max: number
}

/** Each figure over the runs that have it. */
export function summarise(runs: readonly Record<string, number>[]): Record<string, Spread> {
  return Object.fromEntries(
    [...new Set(runs.flatMap(Object.keys))].map((name) => {
      const values = runs.flatMap((run) => run[name] ?? [])
      return [name, { median: median(values), min: Math.min(...values), max: Math.max(...values) }]
    }),
  )
}
