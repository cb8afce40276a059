import {
  attemptCodec,
  codec,
  decodeEnvelope,
  effectsCodec,
  encodeEnvelope,
  Malformed,
  statementCodec,
  timeOf,
  votesCodec,
  type Infer,
  type StatementOf,
} from '@psephos/core'
import { KEYS } from './layout.js'
import { prefixRange, type Storage } from './storage.js'

const { list, mapped, nullable, record } = codec

const promiseCodec = mapped(
  statementCodec,
  (statement) => {
    const { type } = statement
    if (type !== 'commit' && type !== 'abort' && type !== 'logged')
      throw new Malformed('expected a vote or a log entry')
    return statement as StatementOf<'commit' | 'abort' | 'logged'>
  },
  (statement) => statement,
)

const entryCodec = record({
  statement: promiseCodec,
  /** With a commit vote. */
  prepared: nullable(record({ attempt: attemptCodec, effects: effectsCodec })),
  /** With a logged strict commit. */
  votes: votesCodec,
})
export type JournalEntry = Infer<typeof entryCodec>
const segmentCodec = list(entryCodec)

/** So that a burst of large attempts is never encoded as one string. */
const SEGMENT_LENGTH = 8 * 1024 * 1024

/** The votes and logged decisions above the seal: one put for each step's worth, deleted once sealed past. */
export class Journal {
  #entries: JournalEntry[] = []
  #length = 0
  #segments: { key: string; lastUs: number }[] = []
  #sequence = 0

  constructor(private readonly storage: Storage) {}

  load(done: (entries: JournalEntry[]) => void): void {
    this.storage.scan(prefixRange(KEYS.journalPrefix), (rows) => {
      const entries = rows.flatMap(([key, value]) => {
        const segment = decodeEnvelope(segmentCodec, value)
        this.#track(key, segment)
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
    this.storage.set(key, encodeEnvelope(segmentCodec, this.#entries))
    this.#track(key, this.#entries)
    this.#entries = []
    this.#length = 0
  }

  free(throughUs: number): void {
    this.#segments = this.#segments.filter(({ key, lastUs }) => {
      if (lastUs <= throughUs) this.storage.set(key, undefined)
      return lastUs > throughUs
    })
  }

  #track(key: string, entries: readonly JournalEntry[]): void {
    const lastUs = entries.reduce((last, { statement }) => Math.max(last, timeOf(statement.attempt)), 0)
    this.#segments.push({ key, lastUs })
  }
}
