export { createQuota, type Quota, type QuotaRules } from './admission/quota.js'
export { BlockCheck, Discrepancy } from './audit/chain.js'
export { Replay, type Difference } from './audit/replay.js'
export { Client, type ClientOptions } from './client/client.js'
export type { ReadRequest, ReadResult } from './client/signed-read.js'
export type { Operation } from './client/context.js'
export type { TransactRequest, TransactResult } from './client/transact.js'
export { dissentOf, explainAbort, type Dissent } from './client/abort-cause.js'
export * from './execution/executor.js'
export * from './host.js'
export type { ReadService, ServiceRequest } from './reads/reader.js'
export { Replica, type ReplicaOptions } from './replica/replica.js'
export { headerOf, treeOf } from './sealing/block.js'
export { SnapshotFetcher, type AgreedPage } from './snapshots/fetcher.js'
export { rowsOfLedger, rowsOfPage } from './snapshots/rows.js'
export { Suspension } from './state/suspension.js'
export { adoptJournal } from './voting/adoption.js'
export type { Place } from './storage/archive.js'
export * from './storage/block-rows.js'
export {
  CHECKSUM_LENGTH,
  Damaged,
  failedChecksum,
  ifSound,
  ChecksumTally,
  weightOf,
  withChecksum,
} from './storage/checksums.js'
export { decodeHistoryRow } from './storage/history.js'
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
export { checkIdentity, formatOf, identityRow, networkOf, WrongStorage } from './storage/identity.js'
export { rebuildLedger } from './sealing/rebuild.js'
export { RowCheck, type Fault } from './storage/row-check.js'
export { Scrub, type Slice } from './storage/scrub.js'
export { prefixRange, Storage } from './storage/storage.js'
export type { AttemptRecord } from './voting/record.js'
export { decodeFrame, encodeFrame, type Answer, type Message, type MessageOf } from './wire/messages.js'
export { readServices } from './services/index.js'
export * from './services/topics.js'
export type { Capacity } from './context.js'
export type { Counters } from './counters.js'
export type { PeerStatus, ReplicaStatus } from './health/status.js'
export type { LedgerReader } from './reads/ledger-reader.js'
export type { ReplicaEvent } from './replica/wiring.js'
