import { LEDGER, type Call, type Rule } from '@psephos/core'
import { putLink, type ShardLink } from '@psephos/protocol/shards'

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
  /** Writes the key. Every member's policy rejects that if it is there already. */
  | readonly ['claim', key: string]
  /** An interactive transaction's read, which must still give this. */
  | readonly ['expect', read: Step, seen: string]
  | readonly ['burn', fuel: number]
  /** Emits an event of this length, for nobody. */
  | readonly ['announce', length: number]
  /** Its arguments are found to be wrong, after the steps before it have run. */
  | readonly ['invalid']
  | readonly ['fail']
  | readonly ['rule', rule: Rule]
  /** These members vote against it. */
  | readonly ['oppose', members: readonly string[]]
  /** These members answer at random each time that they are asked. */
  | readonly ['waver', members: readonly string[]]
  /** These members ask a slow voter first. */
  | readonly ['ponder', members: readonly string[]]
  | readonly ['members', encoded: string]
  | readonly ['link', link: ShardLink, origin: string]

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
export const CLAIMS = 'sim/claims/'
export const USERS = 'sim/users/'
export const MEMBERS_KEY = '!epoch'

const BUILT_IN: Partial<Record<Step[0], string>> = { members: '_members', link: '_shards' }

/** Changes of members, links and users go by the names of the built-in contracts, which no grant covers. */
export function callOf(steps: readonly Step[]): Call {
  const [kind, key] = steps[0] ?? []
  const contract = BUILT_IN[kind!] ?? (kind === 'delete' && (key as string).startsWith(USERS) ? '_users' : 'sim')
  return { contract, method: 'run', args: JSON.stringify(steps) }
}

export function stepsOf(calls: readonly Call[]): Step[] {
  return calls.flatMap(({ contract, args }) => (contract === LEDGER ? [] : (JSON.parse(args) as Step[])))
}

export function amountOf(kind: 'burn' | 'announce', steps: readonly Step[]): number {
  return steps.reduce((sum, step) => sum + (step[0] === kind ? (step[1] as number) : 0), 0)
}

/** Whether a step of one of these kinds names the member. */
export function isAddressedTo(member: string, steps: readonly Step[], ...kinds: Step[0][]): boolean {
  return steps.some((step) => kinds.includes(step[0]) && (step[1] as string[]).includes(member))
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
      case 'claim':
        seen.push(store.get(step[1]) ?? null)
        store.put(step[1], '1')
        break
      case 'fail':
        return { seen: JSON.stringify(seen), failed: true, rule: null }
      case 'rule':
        rule = step[1]
        break
      case 'link':
        putLink(store, step[1], step[2])
        break
      case 'members':
        store.put(MEMBERS_KEY, step[1])
    }
  }
  return { seen: JSON.stringify(seen), failed: false, rule }
}
