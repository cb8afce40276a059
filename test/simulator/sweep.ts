import { fork } from 'node:child_process'
import { json } from 'node:stream/consumers'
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

export async function sweep(
  run: (seed: number) => Promise<RunResult>,
  [first, last]: [number, number],
  maxFailures: number,
): Promise<Summary> {
  const summary: Summary = { seeds: 0, members: {}, paths: {}, failures: [], cpuMs: 0 }
  const started = process.cpuUsage()
  for (let seed = first; seed <= last && summary.failures.length < maxFailures; seed++) {
    const { members, paths, violation } = await run(seed)
    summary.seeds++
    summary.members[members] = (summary.members[members] ?? 0) + 1
    for (const path of Object.keys(paths)) summary.paths[path] = (summary.paths[path] ?? 0) + 1
    if (violation) summary.failures.push({ seed, ...violation })
  }
  const { user, system } = process.cpuUsage(started)
  return { ...summary, cpuMs: Math.round((user + system) / 1000) }
}

/** Runs this command again for each part of the range, all at once, and adds up what they found. */
export async function sweepInParts([first, last]: [number, number], jobs: number, args: string[]): Promise<Summary> {
  const size = Math.ceil((last - first + 1) / jobs)
  const running: Promise<unknown>[] = []
  for (let from = first; from <= last; from += size) {
    const part = ['--seeds', `${from}..${Math.min(from + size - 1, last)}`, '--json', ...args]
    running.push(json(fork(process.argv[1]!, part, { stdio: ['ignore', 'pipe', 'inherit', 'ipc'] }).stdout!))
  }
  return ((await Promise.all(running)) as Summary[]).reduce((sum, part) => ({
    seeds: sum.seeds + part.seeds,
    members: added(sum.members, part.members),
    paths: added(sum.paths, part.paths),
    failures: [...sum.failures, ...part.failures],
    cpuMs: sum.cpuMs + part.cpuMs,
  }))
}

function added(a: Record<string, number>, b: Record<string, number>): Record<string, number> {
  return Object.fromEntries(Object.keys({ ...a, ...b }).map((name) => [name, (a[name] ?? 0) + (b[name] ?? 0)]))
}
