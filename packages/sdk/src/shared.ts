/** What the entry points for Node.js and for browsers both export. */
export type { KeyPair, Signer } from '@psephos/core'
export type { DeployedManifest, Key, Secret } from '@psephos/core/values'
export type {
  BatchOptions,
  CallOptions,
  ContractHandle,
  MethodHandle,
  PreparedCall,
  QueryHandle,
  QueryOptions,
  Simulation,
  Submitted,
  WaitOptions,
} from './calls/types.js'
export type { ConnectOptions } from './connection/connect.js'
export type { SessionOptions } from './connection/session.js'
export type { ConnectionState } from './connection/state.js'
export { PsephosError, type ErrorCode } from './error.js'
export { explain } from './explain.js'
export type * from './governance/types.js'
export type { Transaction, TransactionTable } from './interactive/transaction.js'
export type { TransactionOptions } from './interactive/run.js'
export { browserSigner, passkeySigner } from './keys/browser-signer.js'
export type { KeyOptions } from './keys/key-format.js'
export type { PasskeyOptions } from './keys/passkey.js'
export { generateKey } from './keys/secret-key.js'
export type { Ledger } from './ledger.js'
export type { Block, BlockTransaction } from './past/block.js'
export type { History, HistoryOptions } from './past/history.js'
export type { Change, EventOf, LedgerEvent } from './past/items.js'
export type { ChangeOptions, EventOptions } from './past/stream.js'
export type { Profile } from './profile.js'
export type { CertificateView, VoteView } from './receipts/certificate.js'
export type { GenesisSource, Proof, VerifiedPart, VerifiedReceipt } from './receipts/proof.js'
export type { Receipt, ReceiptPart } from './receipts/receipt.js'
export type { ProofOptions, Status } from './receipts/status.js'
export type { DecryptOptions, EncryptOptions, ShareOptions } from './secrets/index.js'
export type { Recipient } from './secrets/recipients.js'
export type { Decrypter, DecryptionKey, KeyAgreement } from './secrets/x25519.js'
export type { SqlLimits, SqlOptions, SqlParameters, SqlResult, SqlRow } from './sql/types.js'
