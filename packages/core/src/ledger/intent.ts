import { hash, hashHex, type Hash, type Hex } from '../crypto/hash.js'
import { userKeyCodec } from '../crypto/user-key.js'
import { encode, hash32, hex32, integer, list, nullable, record, text, type Infer } from '../encoding/codec.js'
import { remembered } from '../encoding/remembered.js'
import { LIMITS } from '../limits.js'

export const callCodec = record({
  contract: text(200),
  method: text(200),
  /** Value text. */
  args: text(),
})
export type Call = Infer<typeof callCodec>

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
    calls: list(callCodec, LIMITS.calls),
  }),
)
/** What a caller means. */
export type Intent = Infer<typeof intentCodec>

/** The transaction id. It covers the network id, so an intent means nothing on any other network. */
export function hashIntent(network: Hex, intent: Intent): Hex {
  return hashHex(`intent ${network}${encode(intentCodec, intent)}`)
}

export function hashIdempotencyKey(key: string): Hash {
  return hash(`idempotency ${JSON.stringify(key)}`)
}

/** The text that calls hold, names included. */
export function callsLength(calls: readonly Call[]): number {
  return calls.reduce((length, { contract, method, args }) => length + contract.length + method.length + args.length, 0)
}

export function argumentsLength(calls: readonly Call[]): number {
  return calls.reduce((length, call) => length + call.args.length, 0)
}
