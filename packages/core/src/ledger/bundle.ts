import type { Hash, Hex } from '../crypto/hash.js'
import { MerkleTree } from '../crypto/merkle.js'
import { list, Malformed, mapped, optional, record } from '../encoding/codec.js'
import { LIMITS } from '../limits.js'
import { certificateCodec, isCertificateValid, type Certificate } from '../quorum/certificate.js'
import {
  afterFirst,
  attemptCodec,
  attemptLength,
  checkAttempt,
  idOf,
  transactionIdsOf,
  type Attempt,
} from './attempt.js'
import { isSpanning } from './attempt-id.js'
import { digestOf, effectsCodec, effectsLength, openEffects, seedOf, type Effects, type Opening } from './effects.js'
import type { Epochs } from './epochs.js'
import type { Intent } from './intent.js'

/** An attempt, with the effects of each of its intents. */
export interface Run {
  attempt: Attempt
  effects: readonly Effects[]
}

/** A committed attempt, whole, as nodes keep it. */
export interface Bundle extends Run {
  certificate: Certificate
}

const first = { attempt: attemptCodec, effects: effectsCodec }
const more = optional(list(effectsCodec, LIMITS.bundleSize - 1))

function runOf({
  attempt,
  effects,
  more = [],
}: {
  attempt: Attempt
  effects: Effects
  more?: readonly Effects[] | undefined
}): Run {
  if (more.length !== attempt.intents.length - 1) throw new Malformed('expected effects for each intent')
  return { attempt, effects: [effects, ...more] }
}

const fieldsOf = ({ attempt, effects }: Run) => ({ attempt, effects: effects[0]!, more: afterFirst(effects) })

export const runCodec = mapped(record({ ...first, more }), runOf, fieldsOf)
export const bundleCodec = mapped(
  record({ ...first, certificate: certificateCodec, more }),
  (fields): Bundle => ({ ...runOf(fields), certificate: fields.certificate }),
  (bundle) => ({ ...fieldsOf(bundle), certificate: bundle.certificate }),
)

/** Whether its votes reach anyone who may not see all of it: the callers of other intents, or other shards. */
export function hasOnlookers(attempt: Attempt): boolean {
  return attempt.intents.length > 1 || isSpanning(idOf(attempt))
}

export function runLength({ attempt, effects }: Run): number {
  return effects.reduce((length, one) => length + effectsLength(one), attemptLength(attempt))
}

export function seedsOfRun({ attempt, effects }: Run): Hash[] {
  const isSalted = hasOnlookers(attempt)
  let previousSeed = ''
  return attempt.intents.map(
    ({ intent: { nonce } }, index) =>
      (previousSeed = seedOf(idOf(attempt), effects[index]!, isSalted ? { nonce, previousSeed } : undefined)),
  )
}

export function openingsOf(run: Run, seeds = seedsOfRun(run)): Opening[] {
  return seeds.map((seed, index) => openEffects(seed, run.effects[index]!))
}

/** What a vote is for: the root over the intents' own digests, or that of the only one. */
export function digestOfAll(openings: readonly Opening[]): Hash {
  return openings.length === 1 ? digestOf(openings[0]!) : MerkleTree.of(openings.map(digestOf)).root
}

/**
 * For one in a sealed block: whether every signature holds, and the effects are the certified ones.
 * @param mayLackHome Whether to leave home's word to the seal, where that committee is not known.
 */
export function isBundleValid(bundle: Bundle, epochs: Epochs, mayLackHome = true): boolean {
  const { attempt, certificate } = bundle
  const committee = epochs.committeeOf(attempt.epoch)
  return (
    committee !== undefined &&
    idOf(attempt) === certificate.attempt &&
    checkAttempt(attempt, epochs.verifier) !== undefined &&
    certificate.digest === digestOfAll(openingsOf(bundle)) &&
    isCertificateValid(certificate, committee, epochs.verifier, undefined, mayLackHome)
  )
}

/** One intent of a committed attempt. */
export class Transaction {
  constructor(
    readonly network: Hex,
    readonly bundle: Bundle,
    /** Its place in the bundle. */
    readonly index: number,
  ) {}

  get id(): Hex {
    return transactionIdsOf(this.network, this.bundle.attempt)[this.index]!
  }

  get intent(): Intent {
    return this.bundle.attempt.intents[this.index]!.intent
  }

  get effects(): Effects {
    return this.bundle.effects[this.index]!
  }

  get epoch(): number {
    return this.bundle.attempt.epoch
  }

  get timeUs(): number {
    return this.bundle.attempt.timeUs
  }

  get certificate(): Certificate {
    return this.bundle.certificate
  }
}

/** In serial order. */
export function transactionsOf(network: Hex, bundles: readonly Bundle[]): Transaction[] {
  const transactions: Transaction[] = []
  for (const bundle of bundles)
    for (let index = 0; index < bundle.effects.length; index++)
      transactions.push(new Transaction(network, bundle, index))
  return transactions
}
