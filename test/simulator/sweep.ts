import type { RunResult } from './run.js'

export interface Summary {
  seeds: number
  /** Seeds, by the size of the first committee. */
  members: Record<number, number>
  /** Seeds that reached each path. */
  paths: Record<string, number>
  failures: ({ seed: number } & NonNullable<RunResult['violation']>)[]
  cpuMs: number
}

export function sweep(run: (seed: number) => RunResult, [first, last]: [number, number], maxFailures: number): Summary {
  const summary: Summary = { seeds: 0, members: {}, paths: {}, failures: [], cpuMs: 0 }
  const started = process.cpuUsage()
  for (let seed = first; seed <= last && summary.failures.length < maxFailures; seed++) {
    const { members, paths, violation } = run(seed)
    summary.seeds++
    summary.members[members] = (summary.members[members] ?? 0) + 1
    for (const path of Object.keys(paths)) summary.paths[path] = (summary.paths[path] ?? 0) + 1
    if (violation) summary.failures.push({ seed, ...violation })
  }
  const { user, system } = process.cpuUsage(started)
  return { ...summary, cpuMs: Math.round((user + system) / 1000) }
}
