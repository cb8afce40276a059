import type { Call, Committee, Hex, LedgerEvent, Manifest, Outcome, Rule, Write } from '@psephos/core'

/** Keys from `from` up to, but not including, `to`, all in one table. */
export interface Range {
  from: string
  to: string
  limit: number
  reverse: boolean
}

export type Row = readonly [key: string, value: string]

/**
 * State at one timestamp. Keys are state keys and values are value text.
 *
 * Any read may throw a `Suspension`, which must reach the replica untouched and unseen by contract code: the replica
 * runs the whole request again once the read can be answered.
 */
export interface StateReader {
  get(key: string): string | undefined
  scan(range: Range): Row[]
  /** As `get`, but outside the digest: only for a write-once key named by its value's hash, such as code. */
  content(key: string): string | undefined
}

/** What an attempt executes on. It sees its own writes, and what it reads enters the digest. */
export interface StateWriter extends StateReader {
  put(key: string, value: string): void
  delete(key: string): void
  /** Adds to the bigint at `key` without reading it, so concurrent adds never conflict. */
  add(key: string, amount: bigint): void
  /** Reads `key` as it was before this transaction. */
  before(key: string): string | undefined
  /** The net write to each key so far. */
  writes(): Write[]
  /** Forgets every write and keeps the reads, as a failed or parked call must. */
  rollback(): void
}

export interface Request {
  /** The transaction id; for a query, its hash. */
  id: Hex
  /** The public key that signed. Whether it has standing is for the executor to read. */
  caller: Hex
  /** One or more calls; a query has exactly one. */
  calls: readonly Call[]
  timeMs: number
  committee: Committee
  /** The genesis hash, which a new key's consent names. A query, and the genesis itself, have none. */
  network?: Hex
  /** For a part of a spanning transaction, and only then: the disclosed calls of the other parts. */
  linked?: readonly LinkedCall[] | undefined
  /** The executor adds each budget of fuel that it opens, for the votes too, so that all is counted however it ends. */
  budgets?: Budget[]
}

/** A call in another shard. If the part that sees it commits, so did the call. */
export interface LinkedCall extends Call {
  /** No other call, in any shard, has it. */
  id: Hex
  /** By the name that this shard knows it by. */
  shard: string
  /** The public key that signed. */
  caller: Hex
}

export interface Budget {
  readonly used: number
}

/** Who a key speaks for. */
export interface Principal {
  /** `alice@acme`. */
  id: string
  member: string
  roles: readonly string[]
  /** For a read under a grant that lists contracts: that list. */
  contracts?: readonly string[]
}

/** Why a request is not executed at all. An attempt gets an abort vote and leaves nothing on the ledger. */
export class Inadmissible extends Error {
  constructor(
    readonly code: 'unauthorized' | 'invalid' | 'limit' | 'stale',
    message: string,
    /** For `invalid`, where in the arguments; for `stale`, the key that changed. */
    readonly path?: string,
  ) {
    super(message)
  }
}

export type Opinion =
  | { verdict: 'approve' }
  | { verdict: 'reject'; reason: string }
  /** A voter is still doing I/O. Nothing is prepared, and the attempt starts again once `onAnswer` calls back. */
  | { verdict: 'pending'; onAnswer(resume: () => void): void }

export interface Execution {
  outcome: Outcome
  events: LedgerEvent[]
  /** The quorum rule that `require` hooks demand, if any. */
  rule: Rule | null
  /**
   * This member's own say: its `vote` hooks and voters. `committed` is the state before the attempt; it never holds,
   * and what is read from it stays out of the digest.
   */
  opinion(committed: StateReader): Opinion
}

/** Runs contracts. Everything but `opinion` is a pure function of the request and the state. */
export interface Executor {
  /** Undefined for a key that is unknown or revoked. */
  identify(key: Hex, state: StateReader, committee: Committee): Principal | undefined
  /** Of what is deployed under a name. Its read rules say what a caller may be told. */
  manifest(name: string, state: StateReader): Manifest | undefined
  /** A stored value as contracts read it, which differs while its table is being upgraded. */
  present?(stateKey: string, stored: string, state: StateReader): string
  /** @throws Inadmissible */
  execute(request: Request, caller: Principal, state: StateWriter): Execution
  /** @throws Inadmissible */
  query(request: Request, caller: Principal, state: StateReader): Outcome
}
