import type { Hex } from '../crypto/hash.js'
import { integer, record, type Infer } from '../encoding/codec.js'
import { certificateCodec, isCertificateValid } from '../quorum/certificate.js'
import { attemptIdOf, timeOf } from './attempt-id.js'
import { attemptCodec, checkAttempt, idOf } from './attempt.js'
import { digestOf, effectsCodec, openEffects, openingCodec } from './effects.js'
import type { Epochs } from './epochs.js'
import { hashIntent, intentCodec } from './intent.js'

export const transactionCodec = record({ attempt: attemptCodec, effects: effectsCodec, certificate: certificateCodec })
/** A committed transaction, whole, as nodes keep it. */
export type Transaction = Infer<typeof transactionCodec>

export const commitReceiptCodec = record({
  intent: intentCodec,
  epoch: integer,
  opening: openingCodec,
  certificate: certificateCodec,
})
/** Proof that an intent committed with an outcome. It shows nothing else of the effects. */
export type CommitReceipt = Infer<typeof commitReceiptCodec>

export function receiptOf({ attempt, effects, certificate }: Transaction): CommitReceipt {
  const opening = openEffects(certificate.attempt, effects)
  return { intent: attempt.intent, epoch: attempt.epoch, opening, certificate }
}

/** Gives the transaction id, if the receipt holds. */
export function checkReceipt({ intent, epoch, opening, certificate }: CommitReceipt, epochs: Epochs): Hex | undefined {
  const id = hashIntent(epochs.verifier.network, intent)
  const committee = epochs.committeeOf(epoch)
  const holds =
    committee !== undefined &&
    certificate.attempt === attemptIdOf(id, epoch, timeOf(certificate.attempt)) &&
    certificate.digest === digestOf(opening) &&
    isCertificateValid(certificate, committee, epochs.verifier)
  return holds ? id : undefined
}

/** Gives the transaction id, if every signature holds and the effects are the certified ones. */
export function checkTransaction(transaction: Transaction, epochs: Epochs): Hex | undefined {
  const { attempt, certificate } = transaction
  if (idOf(attempt) !== certificate.attempt || !checkAttempt(attempt, epochs.verifier)) return undefined
  return checkReceipt(receiptOf(transaction), epochs)
}
