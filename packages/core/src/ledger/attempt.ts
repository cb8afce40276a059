import { hash, type Hash, type Hex } from '../crypto/hash.js'
import { MerkleTree } from '../crypto/merkle.js'
import { integer, list, mapped, nullable, optional, record, type Infer } from '../encoding/codec.js'
import { LIMITS } from '../limits.js'
import type { Verifier } from '../signing/batch.js'
import { signed } from '../signing/envelope.js'
import { attemptIdOf, isSpanning, spanOf, type AttemptId } from './attempt-id.js'
import { isGranted } from './grant.js'
import { hashIntent, intentCodec, intentLength, shardsOf, type Intent } from './intent.js'

/** The caller's signature on the intent, or its grant. Null when the caller is its own driver. */
const byCaller = nullable(signed('intent', 'grant'))
const signedIntentCodec = record({ intent: intentCodec, byCaller })
export type SignedIntent = Infer<typeof signedIntentCodec>

/** The intents after the first come last, and only if there are any. */
export const attemptCodec = mapped(
  record({
    intent: intentCodec,
    epoch: integer,
    timeUs: integer,
    byCaller,
    byDriver: signed('attempt'),
    more: optional(list(signedIntentCodec, LIMITS.bundleSize - 1)),
  }),
  ({ intent, byCaller, more = [], epoch, timeUs, byDriver }) => ({
    intents: [{ intent, byCaller }, ...more] as readonly SignedIntent[],
    epoch,
    timeUs,
    byDriver,
  }),
  ({ intents, epoch, timeUs, byDriver }) => ({ ...intents[0]!, epoch, timeUs, byDriver, more: afterFirst(intents) }),
)
/** One try at committing a bundle of intents, in order and under one decision. */
export type Attempt = Infer<typeof attemptCodec>

export function afterFirst<T>(items: readonly T[]): T[] | undefined {
  return items.length > 1 ? items.slice(1) : undefined
}

/** The id that an attempt claims, which `checkAttempt` confirms. */
export function idOf(attempt: Attempt): AttemptId {
  return attempt.byDriver.statement.attempt
}

/** The contracts that it is bound to, if it is a grant with a list. */
export function listedBy(byCaller: SignedIntent['byCaller']): readonly string[] | null {
  return byCaller?.statement.type === 'grant' ? byCaller.statement.contracts : null
}

/** The text of its calls, and of the contracts that its grant lists. */
export function signedIntentLength({ intent, byCaller }: SignedIntent): number {
  return intentLength(intent) + (listedBy(byCaller)?.join('').length ?? 0)
}

export function attemptLength({ intents }: Pick<Attempt, 'intents'>): number {
  return intents.reduce((length, one) => length + signedIntentLength(one), 0)
}

const knownIds = new WeakMap<object, readonly Hex[]>()

export function transactionIdsOf(network: Hex, attempt: Pick<Attempt, 'intents'>): readonly Hex[] {
  const { intents } = attempt
  let ids = knownIds.get(intents)
  if (!ids) knownIds.set(intents, (ids = intents.map(({ intent }) => hashIntent(network, intent))))
  return ids
}

/** A path through the tree of ids thus shows no neighbour's id. */
export function hashBundled(transactionId: Hex): Hash {
  return hash(`bundled ${transactionId}`)
}

/** What an attempt's id covers of its intents. */
export function hashTransactionIds(ids: readonly Hex[]): string {
  return ids.length === 1 ? ids[0]! : MerkleTree.of(ids.map(hashBundled)).root
}

/**
 * Whether this is the id of an attempt in this shard that has these intents among its own.
 * @param idsHash What `hashTransactionIds` gives for all of them.
 */
export function isIdOf(
  id: AttemptId,
  network: Hex,
  { intents, epoch, timeUs }: { intents: readonly { intent: Intent }[]; epoch: number; timeUs: number },
  idsHash: string,
): boolean {
  // Or one part could commit without the others.
  if (!isSpanning(id)) return intents.every(({ intent }) => !intent.parts) && id === attemptIdOf(idsHash, epoch, timeUs)
  const span = spanOf(id)
  const shards = span.map((shard) => shard.network)
  const own = shards.indexOf(network)
  const isInSpan = ({ intent }: { intent: Intent }): boolean =>
    intent.parts?.[own]?.type === 'own' && shardsOf(network, intent).join() === shards.join()
  return (
    new Set(shards).size === shards.length &&
    span[own]?.epoch === epoch &&
    intents.every(isInSpan) &&
    id === attemptIdOf(idsHash, span, timeUs)
  )
}

/** Whether the attempt is what its id says, and its driver signed it. */
export function isByDriver(attempt: Attempt, verifier: Verifier): boolean {
  const { intents, timeUs, byDriver } = attempt
  const { network } = verifier
  return (
    intents.every(
      ({ intent }) =>
        intent.driver === byDriver.signature.signer && timeUs >= intent.earliestUs && timeUs <= intent.deadlineUs,
    ) &&
    isIdOf(idOf(attempt), network, attempt, hashTransactionIds(transactionIdsOf(network, attempt))) &&
    verifier.isValid(byDriver)
  )
}

/** Whether the caller of the intent at this index asked for it. */
export function isByCaller(attempt: Pick<Attempt, 'intents' | 'timeUs'>, index: number, verifier: Verifier): boolean {
  const { intent, byCaller } = attempt.intents[index]!
  if (!byCaller) return intent.caller === intent.driver
  const { statement } = byCaller
  const isMeant =
    statement.type === 'grant'
      ? isGranted(statement, intent, attempt.timeUs)
      : statement.id === transactionIdsOf(verifier.network, attempt)[index]
  return isMeant && verifier.isSignedBy(byCaller, intent.caller)
}

/** Gives the transaction ids, if its driver and all its callers signed for it. */
export function checkAttempt(attempt: Attempt, verifier: Verifier): readonly Hex[] | undefined {
  const authentic =
    isByDriver(attempt, verifier) && attempt.intents.every((_, index) => isByCaller(attempt, index, verifier))
  return authentic ? transactionIdsOf(verifier.network, attempt) : undefined
}
