import {
  codec,
  decodeEnvelope,
  encodeEnvelope,
  hash,
  intentCodec,
  LIMITS,
  signed,
  type Hash,
  type Hex,
  type Infer,
  type SignedIntent,
} from '@psephos/core'

const { list, nullable, record } = codec

/** The text of a body: room for the largest call with every character escaped. */
export const BODY_LENGTH = 8 * 1024 * 1024

export const bodyCodec = record({
  intents: list(record({ intent: intentCodec, byCaller: nullable(signed('intent', 'grant')) }), LIMITS.bundleSize),
  byDriver: signed('body'),
})
/** Intents that are sent before their attempt is stamped (docs/protocol.md, "Bodies ahead"). It can commit nothing. */
export type Body = Infer<typeof bodyCodec>

/** A run of a held body's intents. */
export type Part = readonly [body: Hash, from: number, count: number]

/** Unlike an attempt's id it covers the grants, or a member could pass a body on with one that is about to end. */
export function hashBody(intents: readonly SignedIntent[], ids: readonly Hex[]): Hash {
  const covered = intents.map(({ byCaller }, index) => {
    const grant = byCaller?.statement.type === 'grant' ? byCaller.statement : undefined
    return [ids[index], grant?.fromUs, grant?.untilUs]
  })
  return hash(`body ${JSON.stringify(covered)}`)
}

export function encodeBody(body: Body): string {
  return encodeEnvelope(bodyCodec, body)
}

/** @throws Malformed */
export function decodeBody(text: string): Body {
  return decodeEnvelope(bodyCodec, text)
}
