import type { Hex, Outcome, Rule } from '@psephos/core'
import { outcomeOf } from '../workload/executor.js'
import { runSteps, USERS, type Step, type Store } from '../workload/program.js'

/** What the ledger claims to be: one map, and one transaction at a time. */
export class Model implements Store {
  rows: Map<string, string>

  constructor(initial: Iterable<readonly [string, string]>) {
    this.rows = new Map(initial)
  }

  userOf(key: Hex): string | undefined {
    return this.rows.get(USERS + key)
  }

  run(steps: readonly Step[]): { outcome: Outcome; rule: Rule | null } {
    const before = new Map(this.rows)
    const { seen, failed, rule } = runSteps(steps, this)
    if (failed) this.rows = before
    return { outcome: outcomeOf(seen, failed), rule }
  }

  get(key: string): string | undefined {
    return this.rows.get(key)
  }

  scan({ from, to, limit, reverse }: Parameters<Store['scan']>[0]): [string, string][] {
    const inside = [...this.rows].filter(([key]) => key >= from && key < to)
    return inside.sort(([a], [b]) => (a < b !== reverse ? -1 : 1)).slice(0, limit)
  }

  put(key: string, value: string): void {
    this.rows.set(key, value)
  }

  delete(key: string): void {
    this.rows.delete(key)
  }

  add(key: string, amount: bigint): void {
    const { $n } = JSON.parse(this.rows.get(key) ?? '{"$n":"0"}') as { $n: string }
    this.rows.set(key, JSON.stringify({ $n: String(BigInt($n) + amount) }))
  }
}

export function satisfies(approving: readonly string[], { threshold, parts }: Rule): boolean {
  const met = parts.filter(([part]) =>
    typeof part === 'string' ? approving.includes(part) : satisfies(approving, part),
  )
  return met.reduce((sum, [, weight]) => sum + weight, 0) >= threshold
}
