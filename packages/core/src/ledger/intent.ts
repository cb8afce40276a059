import { hash, hashHex, type Hash, type Hex } from '../crypto/hash.js'
import { userKeyCodec } from '../crypto/user-key.js'
import {
  boolean,
  encode,
  hash32,
  hex32,
  integer,
  list,
  nullable,
  optional,
  record,
  text,
  union,
  type Infer,
} from '../encoding/codec.js'
import { remembered } from '../encoding/remembered.js'
import { LIMITS } from '../limits.js'

export const callCodec = record({
  contract: text(200),
  method: text(200),
  /** Value text. */
  args: text(),
})
export type Call = Infer<typeof callCodec>

const callsCodec = list(callCodec, LIMITS.calls)

const partCodec = union({
  /** The intent's own calls. */
  own: { isDisclosed: boolean },
  shown: { shard: hex32, salt: hash32, calls: callsCodec },
  hidden: { shard: hex32, hash: hash32 },
})

/** What one shard is told of a spanning transaction's calls in some shard. */
export type Part = Infer<typeof partCodec>

export const intentCodec = remembered(
  record({
    caller: userKeyCodec,
    /** The key that may make attempts of this intent. */
    driver: hex32,
    /** Random, so that no one can guess an intent from its id. */
    nonce: text(43),
    /** The hash of the caller's idempotency key, if it gave one. */
    idempotency: nullable(hash32),
    /** Its attempts' timestamps lie from here to the deadline. So a replica sealed only up to here cannot hold its marker. */
    earliestUs: integer,
    deadlineUs: integer,
    calls: callsCodec,
    /** If it spans shards: one for each, home first. */
    parts: optional(list(partCodec, LIMITS.spanShards)),
  }),
)
/** What a caller means. */
export type Intent = Infer<typeof intentCodec>

/** The transaction id. It covers the network id, so an intent means nothing on any other network. */
export function hashIntent(network: Hex, intent: Intent): Hex {
  if (!intent.parts) return hashHex(`intent ${network}${encode(intentCodec, intent)}`)
  // The same in every shard, whatever each is shown.
  const parts = intent.parts.map((part) => {
    if (part.type === 'own') return [network, hashPart(partSaltOf(intent), intent.calls), part.isDisclosed]
    return part.type === 'shown' ? [part.shard, hashPart(part.salt, part.calls), true] : [part.shard, part.hash, false]
  })
  const { caller, idempotency, earliestUs, deadlineUs } = intent
  return hashHex(`spanning-intent ${JSON.stringify([caller, idempotency, earliestUs, deadlineUs, parts])}`)
}

/** It is disclosed with the calls. The nonce is not, as that salts the part's outcome, reasons and rules. */
export function partSaltOf({ driver, nonce }: Pick<Intent, 'driver' | 'nonce'>): Hash {
  return hash(`part-salt ${driver}${nonce}`)
}

export function hashPart(salt: Hash, calls: readonly Call[]): Hash {
  return hash(`part ${salt}${encode(callsCodec, calls)}`)
}

/** The genesis hashes of the shards that it spans, home first, as the shard `network` holds it. */
export function shardsOf(network: Hex, { parts = [] }: Intent): Hex[] {
  return parts.map((part) => (part.type === 'own' ? network : part.shard))
}

export function hashIdempotencyKey(key: string): Hash {
  return hash(`idempotency ${JSON.stringify(key)}`)
}

/** The text that calls hold, names included. */
export function callsLength(calls: readonly Call[]): number {
  return calls.reduce((length, { contract, method, args }) => length + contract.length + method.length + args.length, 0)
}

/** The text of its own calls, and of those that it discloses. */
export function intentLength({ calls, parts }: Intent): number {
  let length = callsLength(calls)
  if (parts) for (const part of parts) if (part.type === 'shown') length += callsLength(part.calls)
  return length
}

export function argumentsLength(calls: readonly Call[]): number {
  return calls.reduce((length, call) => length + call.args.length, 0)
}
