import { codec, decodeEnvelopeBody, effectsCodec, hashIntent, intentCodec, type Transaction } from '@psephos/core'
import type { Reading } from './reading.js'

const { integer, list, optional, record, unchecked: skipped } = codec

/** Every live stream asks for the latest blocks, so those come from the archive's cache. */
const CACHED_BLOCKS = 8

/** What a transaction asked and did, without the proof. */
export type TransactionBody = Pick<Transaction, 'id' | 'intent' | 'timeUs' | 'effects'>

/** Reads what `chunkCodec` wrote. */
const bodiesCodec = list(
  record({
    attempt: record({
      intent: intentCodec,
      epoch: integer,
      timeUs: integer,
      byCaller: skipped,
      byDriver: skipped,
      more: optional(list(record({ intent: intentCodec, byCaller: skipped }))),
    }),
    effects: effectsCodec,
    certificate: skipped,
    more: optional(list(effectsCodec)),
  }),
)

/** One chunk of a block. Rebuilding the trees under its signatures would be most of the work of a replay. */
export function bodiesIn(reading: Reading, height: number, chunk: number): readonly TransactionBody[] {
  const { archive, network } = reading.ledger
  if (height > archive.sealed.height - CACHED_BLOCKS) return reading.chunk(height, chunk)
  const bundles = decodeEnvelopeBody(bodiesCodec, archive.encodedChunk(height, chunk) ?? reading.missing(height))
  return bundles.flatMap(({ attempt, effects, more = [] }) =>
    [attempt, ...(attempt.more ?? [])].map(({ intent }, index) => ({
      intent,
      timeUs: attempt.timeUs,
      effects: index === 0 ? effects : more[index - 1]!,
      get id() {
        return hashIntent(network, intent)
      },
    })),
  )
}
