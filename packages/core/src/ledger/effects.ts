import { hash, type Hash } from '../crypto/hash.js'
import { encode, hash32, list, literal, nullable, record, text, tuple, union, type Infer } from '../encoding/codec.js'
import { remembered } from '../encoding/remembered.js'
import { LIMITS } from '../limits.js'
import { ruleCodec, ruleLength } from '../quorum/rule.js'
import type { AttemptId } from './attempt-id.js'

const stateKey = text(LIMITS.keyLength)

const writeCodec = tuple(stateKey, literal('put', 'delete', 'add'), text())
/** The value is value text for a put, empty for a delete, and a decimal integer for an add. */
export type Write = Infer<typeof writeCodec>

export const eventCodec = record({
  contract: text(),
  name: text(),
  /** Value text. */
  data: text(),
  /** The users and members that may read it; null for the contract's default. */
  to: nullable(list(text())),
})
export type LedgerEvent = Infer<typeof eventCodec>

export const outcomeCodec = union({
  /** One value text for each call. */
  returned: { results: list(text()) },
  failed: {
    /** `contract`: `fail` or a throw. `forbidden`: a `require` hook. `limit`: fuel, memory, depth or size. */
    kind: literal('contract', 'forbidden', 'limit'),
    /** The code given to `fail` or `forbid`, or one of the sandbox's own. */
    reason: text(),
    /** For people, with the contract's own file and line where there is one. */
    message: text(),
    /** Value text. */
    data: text(),
  },
  /** Parked until people approve it. */
  proposed: { proposalId: text() },
})
export type Outcome = Infer<typeof outcomeCodec>

export const effectsCodec = remembered(
  record({
    /** The id of the user whose key signed. */
    caller: text(),
    /** Each key that it was the first of its attempt to read from outside, with its version: empty if it was absent. */
    reads: list(tuple(stateKey, text(43))),
    /** Each range scanned, with a hash of the keys and versions that it held. */
    ranges: list(tuple(text(), text(), hash32)),
    writes: list(writeCodec),
    events: list(eventCodec),
    outcome: outcomeCodec,
    rule: nullable(ruleCodec),
  }),
)
export type Effects = Infer<typeof effectsCodec>

export const openingCodec = record({
  statePart: hash32,
  eventsPart: hash32,
  salt: hash32,
  outcome: outcomeCodec,
  rule: nullable(ruleCodec),
})
/** What a caller needs to check its outcome against a digest, and nothing else of the effects. */
export type Opening = Infer<typeof openingCodec>

/**
 * Salts come from all of the effects, so a part that is withheld cannot be guessed from its hash. In a bundle, or
 * across shards, they also come from the intent's nonce, which onlookers lack, and from all that the intents before it
 * read.
 */
export function seedOf(
  attempt: AttemptId,
  effects: Effects,
  bundled?: { nonce: string; previousSeed: Hash | '' },
): Hash {
  return hash(
    `seed ${attempt}${bundled ? bundled.previousSeed + JSON.stringify(bundled.nonce) : ''}${encode(effectsCodec, effects)}`,
  )
}

function eventSalt(seed: Hash, index: number): Hash {
  return hash(`event-salt ${seed}${index}`)
}

/** The salt of each event, with which a reader can check that one event alone. */
export function eventSalts(seed: Hash, effects: Effects): Hash[] {
  return effects.events.map((_, index) => eventSalt(seed, index))
}

export function hashEvent(salt: Hash, event: LedgerEvent): Hash {
  return hash(`event ${salt}${encode(eventCodec, event)}`)
}

const NO_EVENTS = hash('events ')

export function hashEventList(eventHashes: readonly Hash[]): Hash {
  return eventHashes.length === 0 ? NO_EVENTS : hash(`events ${eventHashes.join('')}`)
}

export function openEffects(seed: Hash, effects: Effects): Opening {
  return {
    statePart: hash(`state ${seed}`),
    eventsPart: hashEventList(effects.events.map((event, index) => hashEvent(eventSalt(seed, index), event))),
    salt: hash(`outcome-salt ${seed}`),
    outcome: effects.outcome,
    rule: effects.rule,
  }
}

export function digestOf({ statePart, eventsPart, salt, outcome, rule }: Opening): Hash {
  const outcomePart = hash(`outcome ${salt}${encode(outcomeCodec, outcome)}${rule ? encode(ruleCodec, rule) : ''}`)
  return hash(`digest ${statePart}${eventsPart}${outcomePart}`)
}

export function outcomeLength(outcome: Outcome): number {
  if (outcome.type === 'returned') return outcome.results.reduce((length, result) => length + result.length, 0)
  return outcome.type === 'failed' ? outcome.message.length + outcome.data.length : 0
}

/** About how much text the effects hold. */
export function effectsLength({ reads, ranges, writes, events, outcome, rule }: Effects): number {
  let length = outcomeLength(outcome) + ruleLength(rule)
  for (const [key, version] of reads) length += key.length + version.length
  for (const [from, to] of ranges) length += from.length + to.length
  for (const [key, , value] of writes) length += key.length + value.length
  for (const { name, data, to } of events) length += name.length + data.length + (to?.join().length ?? 0)
  return length
}
