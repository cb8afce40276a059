import type { Effects, Enactment, Genesis, Hex, Intent, Manifest, Outcome } from '@psephos/core'
import type { ReplicaStatus, ShardStatus } from '@psephos/protocol'
import type { Rebuild } from '@psephos/sandbox'
import type { Proof } from '@psephos/sdk/receipts/proof'
import type { Ballot, Mark, Marks } from './ballot.js'

export const API_PATH = '/explorer/v1'

/** No signed statement of the protocol begins this way, so signing in can authorise nothing else. */
export function signInText(network: Hex, challenge: string): string {
  return `psephos-explorer sign-in 1 ${network} ${challenge}`
}

export interface Admission {
  network: Hex
  /** Whether this request may read the ledger. */
  admitted: boolean
  /** Why the session that the request names is over. */
  ended?: string
  /** Who is signed in. */
  user?: string
  /** Whether the reader is an overseer. Anyone else sees what its read rules allow. */
  seesAll: boolean
}

/** A token is a session's id, a dot and a secret. The id alone ends the session, and reads nothing. */
export function sessionIdOf(token: string): string {
  return token.split('.', 1)[0]!
}

export type SignIn = { token: string } | { problem: string }

export interface Network {
  genesis: Genesis
  /** An envelope: the last block of each epoch that has ended. */
  changes: string
  version: string
}

type Everyones =
  'ready' | 'member' | 'shard' | 'epoch' | 'height' | 'prunedHeight' | 'sealedUs' | 'behindMs' | 'conditions'

/** Its health is for overseers. */
export type LinkedShard = Pick<ShardStatus, 'name' | 'genesisHash' | 'isLinked' | 'mayBeHome'> & Partial<ShardStatus>

/** All but the first few fields are for overseers. */
export interface Status extends Pick<ReplicaStatus, Everyones>, Partial<Omit<ReplicaStatus, Everyones | 'shards'>> {
  nowMs: number
  shards: LinkedShard[]
  /** By shard, the addresses of this member's other explorers. */
  explorers: Record<string, string>
}

/** A `repeat` has the idempotency key of a transaction that committed before it. */
export type State =
  'pending' | 'applicable' | 'committed' | 'sealed' | 'failed' | 'proposed' | 'rejected' | 'dropped' | 'repeat'

export interface TransactionRow {
  id: Hex
  state: State
  timeUs: number
  caller?: string
  /** The proposal whose calls it ran. */
  enacts?: Enactment
  /** The first call, as `contract.method`. */
  title?: string
  calls: number
  /** How many shards it spans, if several. */
  shards?: number
  /** Absent until there is a certificate. */
  votes?: Marks
  height?: number
}

export interface Page<Row> {
  rows: Row[]
  /** The cursor of the next page. */
  next?: string
  /** That of the page before, in lists that can tell it. Empty for the first page. */
  previous?: string
}

/** One second of this node's work. */
export interface Sample {
  timeMs: number
  fast: number
  slow: number
  /** From an attempt's timestamp to its commit here. Measured only while a page is open. */
  latencyMs?: { median: number; p99: number }
}

export interface Overview {
  samples: Sample[]
  feed: TransactionRow[]
}

export interface AttemptView {
  timeUs: number
  /** Absent if this node saw no certificate. */
  ballot?: Ballot
  /** This node's own vote, and why if it is against. */
  own?: Ballot['votes'][number]
  /** The state key on which it waited here, and the transaction whose write it then read. */
  heldOn?: string
  heldBy?: Hex
}

export interface TransactionDetail extends TransactionRow {
  /** Absent for one with large arguments that never committed. */
  intent?: Intent
  deadlineUs: number
  /** Those that this node remembers, oldest first. */
  attempts: AttemptView[]
  /** How many it saw between the first and the second of those. */
  omittedAttempts: number
  /** By this node's clock, if a page was open at the time. */
  committedMs?: number
  /** An envelope: the certificate that aborted an attempt, of a transaction that has not committed. */
  abort?: string
  /** With the certificate of a spanning attempt. */
  span?: SpanEvidence
  /** Whether this node had that certificate from its peers. */
  isFromPeers?: boolean
  /** For a repeat, the first transaction; and whether that made the same calls, if this node still has it. */
  repeats?: { id: Hex; isSame?: boolean }
  commit?: {
    proof: Proof
    /** For overseers. */
    state?: StateUse
  }
}

/** What a browser needs to check other shards' signatures. */
export interface SpanEvidence {
  /** In a guest: home's genesis and changes of membership. */
  homeOrigin?: string
  /** At home, an envelope: the guests' votes and committees, which a proof leaves out. */
  guestVotes?: string
}

/** What a committed transaction read and wrote. */
export interface StateUse {
  effects: Effects
  /** In a bundle, the seed of the transaction before it, from which its own salts come too. */
  previousSeed: string
  /** For the first writes, what each key held before. */
  before: Stored[]
  /** For the first reads, the last transaction to write each key before it, if this node has that one. */
  writers: (Hex | null)[]
  /** Among the first writes, the keys that an earlier transaction of its bundle wrote too, with the last to do so. */
  shared: [key: string, writer: Hex][]
}

/** Why there is no transaction to show. Someone else's is `unknown` to a user who may not see it. */
export type Absence =
  | { absence: 'pruned' | 'damaged'; height: number }
  /** `committed`: a peer has proved that, and this node is behind. */
  | { absence: 'unknown'; peers: 'asking' | 'unanswered' | 'nothing' | 'committed' }

/** Value text; null for no value; or, for a value too long to send in a list, its length. */
export type Stored = string | null | number

export interface BlockRow {
  height: number
  hash: Hex
  epoch: number
  throughUs: number
  size: number
  signatures: number
  changesMembers: boolean
}

export interface BlockDetail {
  /** An envelope: the header and its seal. */
  sealed: string
  transactions: Page<TransactionRow>
}

export interface ContractRow {
  name: string
  kind: Manifest['kind']
  version: number
  code: Hex
  policies: string[]
  manifest: Manifest
}

export interface StateRow {
  /** Value text. */
  key: string
  value: Stored
}

export interface Change {
  height: number
  /** Absent at the genesis, and where the block has been pruned. */
  by?: Pick<TransactionRow, 'id' | 'timeUs' | 'caller' | 'enacts'>
  operation: 'put' | 'delete' | 'add'
  value: Stored
}

export interface KeyDetail extends Page<Change> {
  value: string | null
}

export interface VotingRecord {
  /** How many of the latest transactions and rejections were counted. */
  counted: number
  members: { member: string; marks: Record<Mark, number>; objections: { id: Hex; timeUs: number; reason: string }[] }[]
  /** An envelope: proofs that a member voted two ways. */
  equivocations: string
}

export type QueryResult = Outcome | { type: 'refused'; message: string }

export type Match =
  | { kind: 'transaction' | 'proposal' | 'code'; id: Hex }
  | { kind: 'block'; height: number }
  | { kind: 'user' | 'member' | 'contract'; name: string }
  | { kind: 'table'; contract: string; table: string }
  | { kind: 'key'; contract: string; table: string; key: string; isDeleted: boolean }

/** By the name of the question, which is the last step of its path. */
export interface Answers {
  admission: Admission
  challenge: { text: string }
  'sign-in': SignIn
  'sign-out': object
  network: Network
  status: Status
  overview: Overview
  transaction: TransactionDetail | Absence
  transactions: Page<TransactionRow>
  rejections: Page<TransactionRow>
  blocks: Page<BlockRow>
  block: BlockDetail | null
  contracts: ContractRow[]
  /** The author's files, by name. */
  sources: Readonly<Record<string, string>> | null
  /** Null if there is no such code. */
  rebuild: Rebuild | null
  table: Page<StateRow>
  key: KeyDetail
  votes: VotingRecord
  search: Match[]
  query: QueryResult
  sql: { height: number; outcome?: Outcome; refusal?: { code: string; message: string; path: string } }
}
