import { sortable, type AttemptId, type Hash, type Hex } from '@psephos/core'

/** Every key that a replica stores (docs/formats.md). */
export const STORAGE_FORMAT = 2

/** The host's count of its writes. These rows are no part of the ledger, and have no checksum. */
export const HOST_PREFIX = 'w/'

export const KEYS = {
  /** The format and the network id. It alone has no checksum, so that any release can read it. */
  identity: 'm/identity',
  /** Together they are the tally of all other rows. Pruning writes beside the replica, so it keeps its own. */
  tally: 'm/tally',
  pruningTally: 'm/tally-pruning',
  sealed: 'm/sealed',
  promises: 'm/promises',
  reports: 'm/reports',
  followedPrefix: 'm/shards/',
  /** The last header of an epoch of another shard. */
  followed: (network: Hex, epoch: number) => `m/shards/${network}/${sortable(epoch)}`,
  /** No block at or below this height is served. */
  pruned: 'm/pruned',
  /** How far pruning has got with removing them. */
  swept: 'm/swept',
  rejectionCount: 'm/rejections',
  /** How far a snapshot has got, in the database that it is being fetched into. */
  snapshot: 'm/snapshot',
  journalPrefix: 'j/',
  journal: (sequence: number) => `j/${sortable(sequence)}`,
  /** The height of an epoch's last block. */
  epochEnd: (epoch: number) => `e/${sortable(epoch)}`,
  block: (height: number) => `b/${sortable(height)}`,
  chunk: (height: number, chunk: number) => `b/${sortable(height)}/${sortable(chunk)}`,
  keptReceipts: (height: number, chunk: number) => `k/${sortable(height)}/${sortable(chunk)}`,
  keptCertificate: (attempt: AttemptId) => `k/span/${attempt}`,
  /** The height of the block with this hash. */
  height: (hash: Hex) => `n/${hash}`,
  state: (key: string) => `s/${key}`,
  allHistory: 'h/',
  /** Ends in a way that keeps state keys in their order, and none a prefix of another. */
  historyPrefix: (key: string) => `h/${key.replaceAll('\0', '\0\x01')}\0\0`,
  history: (key: string, height: number) => KEYS.historyPrefix(key) + sortable(height),
  rejection: (id: Hex) => `r/${id}`,
  rejectionSlot: (sequence: number) => `q/${sortable(sequence)}`,
  equivocationPrefix: 'x/',
  equivocation: (key: Hex) => `x/${key}`,
} as const

/** The prefixes of what is a replica's own, and no part of the ledger: its votes, promises and evidence. */
export const OWN_PREFIXES = [
  KEYS.promises,
  KEYS.reports,
  KEYS.followedPrefix,
  KEYS.rejectionCount,
  KEYS.journalPrefix,
  'q/',
  'r/',
  'x/',
]

/** The parts of a database that are checked apart, those whose damage is gravest first. */
export const SECTIONS = ['votes', 'state', 'history', 'blocks'] as const
export type Section = (typeof SECTIONS)[number]

const SECTION_BY_LETTER: Readonly<Record<string, Section>> = {
  s: 'state',
  h: 'history',
  n: 'history',
  b: 'blocks',
  k: 'blocks',
}

/** With the votes go the promises, the evidence and the rows that say how far the ledger reaches. */
export function sectionOf(key: string): Section {
  return SECTION_BY_LETTER[key[0]!] ?? 'votes'
}

export interface KeyRange {
  gte?: string
  lt?: string
}

export const HISTORY_RANGE = { gte: KEYS.allHistory, lt: 'h0' }

/** The keys of the section of votes, and any that belong to no section. The rest are far more. */
export const VOTE_RANGES: readonly KeyRange[] = [
  { gte: 'c', lt: 'h' },
  { gte: 'i', lt: 'k' },
  { gte: 'l', lt: 'n' },
  { gte: 'o', lt: 's' },
  { gte: 't' },
]

/** The protocol's own state keys. They start with `!`, which no contract's name does. */
export const EPOCH_KEY = '!epoch'
export const MARKER_PREFIX = '!tx/'
export const IDEMPOTENCY_PREFIX = '!once/'

/** Once sealed, it holds the transaction's place in the ledger, and so is also the index by id. */
export function markerKey(id: Hex): string {
  return MARKER_PREFIX + id
}

/** At home, for a spanning attempt that committed: the place of its first transaction. */
export function spanMarkerKey(attempt: AttemptId): string {
  return `!span/${attempt}`
}

/** It holds the id of the transaction that used the key. It is by user, not by key pair, so it survives rotation. */
export function idempotencyMarkerKey(user: string, idempotency: Hash): string {
  return IDEMPOTENCY_PREFIX + idempotency + encodeURIComponent(user)
}
