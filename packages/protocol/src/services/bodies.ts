import { codec, decodeEnvelopeBody, effectsCodec, intentCodec, type Attempt, type Effects } from '@psephos/core'
import type { Reading } from './reading.js'

const { integer, list, mapped, record, unchecked } = codec

/** Every live stream asks for the latest blocks, so those come from the archive's cache. */
const CACHED_BLOCKS = 8

/** What a transaction asked and did, without the proof. */
export interface TransactionBody {
  readonly attempt: Pick<Attempt, 'intent' | 'timeUs' | 'byCaller'>
  readonly effects: Effects
}

const skipped = mapped(
  unchecked,
  () => null,
  () => null,
)

/** Reads what `chunkCodec` wrote. */
const bodiesCodec = list(
  record({
    attempt: record({ intent: intentCodec, epoch: integer, timeUs: integer, byCaller: skipped, byDriver: skipped }),
    effects: effectsCodec,
    certificate: skipped,
  }),
)

/** One chunk of a block. Rebuilding the trees under its signatures would be most of the work of a replay. */
export function bodiesIn(reading: Reading, height: number, chunk: number): readonly TransactionBody[] {
  const { archive } = reading.ledger
  if (height > archive.sealed.height - CACHED_BLOCKS) return reading.chunk(height, chunk)
  return decodeEnvelopeBody(bodiesCodec, archive.encodedChunk(height, chunk) ?? reading.missing(height))
}
