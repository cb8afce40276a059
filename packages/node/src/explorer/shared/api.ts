import type { Effects, Genesis, Hex, Intent, Manifest, Outcome } from '@psephos/core'
import type { ReplicaStatus } from '@psephos/protocol'
import type { Proof } from '@psephos/sdk/receipts/proof'
import type { Ballot, Mark } from './ballot.js'

export const API_PATH = '/explorer/v1'

/** No signed statement of the protocol begins this way, so signing in can authorise nothing else. */
export function signInText(network: Hex, challenge: string): string {
  return `psephos-explorer sign-in 1 ${network} ${challenge}`
}

export interface Admission {
  network: Hex
  /** Whether this request may read the ledger. */
  admitted: boolean
  /** Who is signed in. */
  user?: string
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

export interface Status extends ReplicaStatus {
  nowMs: number
}

export type State = 'pending' | 'applicable' | 'committed' | 'sealed' | 'failed' | 'proposed' | 'rejected' | 'dropped'

export interface TransactionRow {
  id: Hex
  state: State
  timeUs: number
  caller?: string
  /** The first call, as `contract.method`. */
  title?: string
  calls: number
  /** One for each member. Absent until there is a certificate. */
  marks?: Mark[]
  /** How many of the marks had to be approvals. */
  needed?: number
  height?: number
}

export interface Page<Row> {
  rows: Row[]
  /** The cursor of the next page. */
  next?: string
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
  /** Oldest first. */
  attempts: AttemptView[]
  /** By this node's clock, if a page was open at the time. */
  committedMs?: number
  /** An envelope: the abort certificate, if it was rejected by policy. */
  rejection?: string
  commit?: {
    proof: Proof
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
}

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
  by?: TransactionRow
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
  /** Null if this node has no trace of it. A number is the height of its block, which has been pruned. */
  transaction: TransactionDetail | number | null
  transactions: Page<TransactionRow>
  rejections: Page<TransactionRow>
  blocks: Page<BlockRow>
  block: BlockDetail | null
  contracts: ContractRow[]
  /** The author's files, by name. */
  sources: Readonly<Record<string, string>> | null
  table: Page<StateRow>
  key: KeyDetail
  votes: VotingRecord
  search: Match[]
  query: QueryResult
}
