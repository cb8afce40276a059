import type { ShardContext } from './context.js'
import { nameOf, type Governed, type Transaction, type Vote } from './policy.js'

type WithoutWrites<T> = T extends unknown ? Omit<T, 'writes'> : never

export interface VoterContext extends ShardContext {
  /** The transaction id. */
  readonly id: string
  /** The member that is voting. */
  readonly member: string
  /** Aborted at the timeout. */
  readonly signal: AbortSignal
}

export interface Voter {
  /** For the node's log. */
  readonly name: string
  readonly governs: readonly string[]
  readonly timeoutMs: number
  check(tx: WithoutWrites<Transaction>, ctx: VoterContext): Vote | Promise<Vote>
}

const DEFAULT_TIMEOUT_MS = 500
const MAX_TIMEOUT_MS = 60_000

/** A member's own check, which its node runs outside the sandbox. It may do I/O. An error or a timeout rejects. */
export function defineVoter<const G extends Governed>(definition: {
  name?: string
  governs: readonly G[]
  timeoutMs?: number
  check(tx: NoInfer<WithoutWrites<Transaction<G>>>, ctx: VoterContext): Vote | Promise<Vote>
}): Voter {
  const { name = 'voter', governs, timeoutMs = DEFAULT_TIMEOUT_MS, check, ...rest } = definition
  const [unknown] = Object.keys(rest)
  if (unknown) throw new TypeError(`a voter has no option named ${unknown}; it has: name, governs, timeoutMs, check`)
  if (!Array.isArray(governs) || typeof check !== 'function') throw new TypeError('a voter needs governs and check')
  if (governs.length === 0) throw new TypeError('a voter that governs no contract would never be asked')
  if (!(timeoutMs > 0 && timeoutMs <= MAX_TIMEOUT_MS)) {
    throw new TypeError(`a voter's timeoutMs is above 0 and at most ${MAX_TIMEOUT_MS}`)
  }
  return { name, governs: governs.map(nameOf), timeoutMs, check: check as never }
}
