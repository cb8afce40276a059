import type { Call, Rule } from '@psephos/core'

/** The simulator's one contract: a call's arguments are a list of steps, and its result is all that they read. */
export type Step =
  | readonly ['get', key: string]
  | readonly ['put', key: string, value: number]
  /** Reads a number, and writes one that depends on it. */
  | readonly ['mix', key: string, salt: number]
  | readonly ['delete', key: string]
  | readonly ['add', key: string, amount: number]
  | readonly ['scan', from: string, to: string, limit: number, reverse: boolean]
  /** Writes the key only if its table has fewer rows than `most`. */
  | readonly ['book', key: string, most: number]
  /** Writes a row and emits an event, both for one user's eyes. A member that opposes the call quotes the secret. */
  | readonly ['confide', user: string, secret: string]
  /** Updates a row that no caller may read, or know the name of. */
  | readonly ['bid', amount: number]
  | readonly ['fail']
  | readonly ['rule', rule: Rule]
  /** These members vote against it. */
  | readonly ['oppose', members: readonly string[]]
  /** These members answer at random each time that they are asked. */
  | readonly ['waver', members: readonly string[]]
  /** These members ask a slow voter first. */
  | readonly ['ponder', members: readonly string[]]
  | readonly ['members', encoded: string]

export interface Store {
  get(key: string): string | undefined
  scan(range: { from: string; to: string; limit: number; reverse: boolean }): (readonly [string, string])[]
  put(key: string, value: string): void
  delete(key: string): void
  add(key: string, amount: bigint): void
}

/** The quote begins a key that is a string. */
export const ROWS = "sim/rows/'"
/** The row that the honest user keeps writing during a siege. */
export const HONEST_ROW = `${ROWS}honest`
export const NOTES = "sim/notes/'"
export const VAULT_MARK = 'hush-vault'
const VAULT = `sim/vault/'${VAULT_MARK}`
export const COUNTERS = 'sim/counters/'
export const USERS = 'sim/users/'
export const MEMBERS_KEY = '!epoch'

export function callOf(steps: readonly Step[]): Call {
  return { contract: 'sim', method: 'run', args: JSON.stringify(steps) }
}

export function stepsOf(calls: readonly Call[]): Step[] {
  return calls.flatMap(({ args }) => JSON.parse(args) as Step[])
}

/** The caller undoes the writes of a run that failed. */
export function runSteps(steps: readonly Step[], store: Store): { seen: string; failed: boolean; rule: Rule | null } {
  const seen: unknown[] = []
  let rule: Rule | null = null
  for (const step of steps) {
    switch (step[0]) {
      case 'get':
        seen.push(store.get(step[1]) ?? null)
        break
      case 'put':
        store.put(step[1], String(step[2]))
        break
      case 'mix': {
        const before = Number(store.get(step[1]) ?? 0)
        seen.push(before)
        store.put(step[1], String((before * 31 + step[2]) % 1_000_003))
        break
      }
      case 'delete':
        store.delete(step[1])
        break
      case 'add':
        store.add(step[1], BigInt(step[2]))
        break
      case 'scan':
        seen.push(store.scan({ from: step[1], to: step[2], limit: step[3], reverse: step[4] }))
        break
      case 'book': {
        const taken = store.scan({ from: ROWS, to: `${ROWS}~`, limit: step[2], reverse: false }).length
        seen.push(taken)
        if (taken < step[2]) store.put(step[1], String(taken))
        break
      }
      case 'confide':
        store.put(NOTES + step[1], step[2])
        break
      case 'bid':
        store.put(VAULT, String(Math.max(step[1], Number(store.get(VAULT) ?? 0))))
        break
      case 'fail':
        return { seen: JSON.stringify(seen), failed: true, rule: null }
      case 'rule':
        rule = step[1]
        break
      case 'members':
        store.put(MEMBERS_KEY, step[1])
    }
  }
  return { seen: JSON.stringify(seen), failed: false, rule }
}
