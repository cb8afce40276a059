import type { Hex } from '../crypto/hash.js'
import { integer, nullable, record, type Infer } from '../encoding/codec.js'
import type { Verifier } from '../signing/batch.js'
import { signed } from '../signing/envelope.js'
import { attemptIdOf, type AttemptId } from './attempt-id.js'
import { hashIntent, intentCodec } from './intent.js'

export const attemptCodec = record({
  intent: intentCodec,
  epoch: integer,
  timeUs: integer,
  /** Null when the caller is its own driver: one signature then covers both. */
  byCaller: nullable(signed('intent')),
  byDriver: signed('attempt'),
})
/** One try at committing an intent. */
export type Attempt = Infer<typeof attemptCodec>

/** The id that an attempt claims, which `checkAttempt` confirms. */
export function idOf(attempt: Attempt): AttemptId {
  return attempt.byDriver.statement.attempt
}

/** The transaction id of an attempt that has been checked. */
export function transactionIdOf(network: Hex, attempt: Pick<Attempt, 'intent' | 'byCaller'>): Hex {
  return attempt.byCaller?.statement.id ?? hashIntent(network, attempt.intent)
}

/** Gives the transaction id, if the attempt is what its id says and both its caller and its driver signed it. */
export function checkAttempt(attempt: Attempt, verifier: Verifier): Hex | undefined {
  const { intent, epoch, timeUs, byCaller, byDriver } = attempt
  const id = hashIntent(verifier.network, intent)
  const authentic =
    timeUs >= intent.earliestUs &&
    timeUs <= intent.deadlineUs &&
    idOf(attempt) === attemptIdOf(id, epoch, timeUs) &&
    verifier.isSignedBy(byDriver, intent.driver) &&
    (byCaller
      ? byCaller.statement.id === id && verifier.isSignedBy(byCaller, intent.caller)
      : intent.caller === intent.driver)
  return authentic ? id : undefined
}
