import type { CommitReceipt, Hex } from '@psephos/core'
import type { Caller } from '../connection/caller.js'
import type { PsephosError } from '../error.js'
import { viewCertificate } from './certificate.js'
import { errorOfOutcome, resultOf } from './outcome.js'
import { LazyReceipt, type Receipt } from './receipt.js'

/** What a transaction on the ledger comes to, for its caller. */
export type Conclusion =
  | { state: 'committed'; receipt: Receipt; error?: undefined }
  | { state: 'failed' | 'proposed' | 'rejected' | 'dropped'; error: PsephosError }

export function conclude(
  { connection }: Caller,
  id: Hex,
  { opening, certificate, epoch, position }: CommitReceipt,
  isBatch?: boolean,
  outcome = opening.outcome,
): Conclusion {
  const committee = connection.client.epochs.committeeOf(epoch)!
  if (outcome.type === 'returned') {
    const result = resultOf(outcome.results, isBatch)
    return { state: 'committed', receipt: new LazyReceipt(id, result, certificate, committee, position?.index) }
  }
  const details = { id, certificate: viewCertificate(certificate, committee, position?.index) }
  return { state: outcome.type, error: errorOfOutcome(outcome, details) }
}
