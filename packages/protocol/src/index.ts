export { createQuota, type Quota, type QuotaRules } from './admission/quota.js'
export { BlockCheck, Discrepancy } from './audit/chain.js'
export { Replay, type Difference } from './audit/replay.js'
export { Client, type ClientOptions } from './client/client.js'
export type { ReadRequest, ReadResult } from './client/reading.js'
export type { Operation } from './client/session.js'
export type { TransactRequest, TransactResult } from './client/transact.js'
export { dissentOf, explainAbort, type Dissent } from './client/verdict.js'
export * from './execution/executor.js'
export * from './host.js'
export type { ReadService, ServiceRequest } from './reads/reader.js'
export type { Capacity, Parts } from './replica/parts.js'
export { Replica, type ReplicaOptions } from './replica/replica.js'
export type { Counters, PeerStatus, ReplicaEvent, ReplicaStatus } from './replica/status.js'
export { headerOf, treeOf } from './sealing/ledger.js'
export { SnapshotFetcher, type AgreedPage } from './snapshots/fetcher.js'
export { rowsOfLedger, rowsOfPage } from './snapshots/rows.js'
export { tableOf } from './state/entry.js'
export { decodeHistoryRow } from './state/sealed-state.js'
export type { Prefetch } from './state/prefetch.js'
export { Suspension } from './state/suspension.js'
export { View } from './state/view.js'
export { adoptJournal } from './storage/adoption.js'
export type { Place } from './storage/archive.js'
export * from './storage/block-rows.js'
export {
  CHECKSUM_LENGTH,
  Damaged,
  failedChecksum,
  ifSound,
  Tally,
  weightOf,
  withChecksum,
} from './storage/checksums.js'
export type { Rejection } from './storage/evidence.js'
export {
  EPOCH_KEY,
  IDEMPOTENCY_PREFIX,
  idempotencyMarkerKey,
  KEYS,
  markerKey,
  OWN_PREFIXES,
  sectionOf,
  SECTIONS,
  STORAGE_FORMAT,
} from './storage/layout.js'
export { checkIdentity, formatOf, identityRow, networkOf, WrongStorage } from './storage/open.js'
export { rebuildLedger } from './storage/rebuild.js'
export { RowCheck, type Fault } from './storage/row-check.js'
export { Scrub, type Slice } from './storage/scrub.js'
export { prefixRange, Storage } from './storage/storage.js'
export type { AttemptRecord } from './voting/attempts.js'
export { decodeFrame, encodeFrame, type Answer, type Message, type MessageOf } from './wire/messages.js'
export { readServices } from './services/index.js'
export * from './services/topics.js'
