import {
  attemptIdCodec,
  certificateCodec,
  codec,
  decodeEnvelope,
  encodeEnvelope,
  Malformed,
  notesCodec,
  runCodec,
  statementCodec,
  timeOf,
  votesCodec,
  type Codec,
  type Infer,
  type Statement,
  type StatementOf,
} from '@psephos/core'
import { preparesCodec } from '../wire/messages.js'
import { weightOf, withChecksum } from './checksums.js'
import { KEYS } from './layout.js'
import { prefixRange, type Storage } from './storage.js'

const { hash32, list, mapped, nullable, optional, text, tuple, union } = codec

function statementOf<Type extends Statement['type']>(...types: Type[]): Codec<StatementOf<Type>> {
  return mapped(
    statementCodec,
    (statement) => {
      if (!types.includes(statement.type as Type)) throw new Malformed(`expected ${types.join(' or ')}`)
      return statement as StatementOf<Type>
    },
    (statement) => statement,
  )
}

const entryCodec = union({
  vote: {
    attempt: attemptIdCodec,
    vote: statementOf('commit', 'abort'),
    prepared: nullable(runCodec),
    notes: optional(notesCodec),
  },
  conditional: { attempt: attemptIdCodec, prepared: runCodec, conditions: list(tuple(attemptIdCodec, hash32)) },
  withdrawn: { attempt: attemptIdCodec },
  /** With what is behind a lock, and the votes of a strict commit. */
  logged: {
    attempt: attemptIdCodec,
    entry: statementOf('logged', 'unlocked'),
    votes: votesCodec,
    prepares: preparesCodec,
  },
  prepare: { attempt: attemptIdCodec, prepare: statementOf('prepare'), votes: votesCodec },
  /** A decision that went against this replica's vote, or without it. Its later votes rest on it. */
  overruled: { attempt: attemptIdCodec, certificate: certificateCodec, prepared: nullable(runCodec) },
  /** Around an overruling commit: the sealed versions of the keys that it shares, and which of their writers committed. */
  context: { attempt: attemptIdCodec, sealed: list(tuple(text(), text(43))), committed: list(attemptIdCodec) },
})
export type JournalEntry = Infer<typeof entryCodec>
export const segmentCodec = list(entryCodec)

/** So that a burst of large attempts is never encoded as one string. */
const SEGMENT_LENGTH = 8 * 1024 * 1024

/** The votes and logged decisions above the seal: one put for each step's worth, deleted once sealed past. */
export class Journal {
  #entries: JournalEntry[] = []
  #length = 0
  #segments: { key: string; weight: number; lastUs: number }[] = []
  #sequence = 0

  constructor(private readonly storage: Storage) {}

  load(done: (entries: JournalEntry[]) => void): void {
    this.storage.scan(prefixRange(KEYS.journalPrefix), (rows) => {
      const entries = rows.flatMap(([key, value]) => {
        const segment = decodeEnvelope(segmentCodec, value)
        this.#track(key, withChecksum(key, value), segment)
        this.#sequence = Number(key.slice(KEYS.journalPrefix.length)) + 1
        return segment
      })
      done(entries)
    })
  }

  append(entry: JournalEntry, length = 0): void {
    this.#entries.push(entry)
    this.#length += length
    if (this.#length > SEGMENT_LENGTH) this.flush()
  }

  flush(): void {
    if (this.#entries.length === 0) return
    const key = KEYS.journal(this.#sequence++)
    this.#track(key, this.storage.add(key, encodeEnvelope(segmentCodec, this.#entries)), this.#entries)
    this.#entries = []
    this.#length = 0
  }

  free(throughUs: number): void {
    this.#segments = this.#segments.filter(({ key, weight, lastUs }) => {
      if (lastUs <= throughUs) this.storage.set(key, undefined, weight)
      return lastUs > throughUs
    })
  }

  #track(key: string, stored: string, entries: readonly JournalEntry[]): void {
    const lastUs = entries.reduce((last, { attempt }) => Math.max(last, timeOf(attempt)), 0)
    this.#segments.push({ key, weight: weightOf(stored), lastUs })
  }
}
