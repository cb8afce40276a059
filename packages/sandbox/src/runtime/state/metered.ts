import { LIMITS, parseBigint } from '@psephos/core'
import type { Range, Row, StateReader, StateWriter } from '@psephos/protocol'
import { overLimit, refusal } from '../failed.js'
import { RUNTIME_LIMITS } from '../limits.js'
import { Scout } from './scout.js'

/** What a version, a range's hash and the encoding add to each entry of the effects. */
const ENTRY_LENGTH = 64
/** Kept back for the reads of standing, the marker, and the outcome of a failure. */
const RESERVED_LENGTH = 128 * 1024

/**
 * State, held within the protocol's limits. An operation that would pass one fails before it touches the state. Every
 * operation counts, a repeated one too, so the count is never below the size of the effects. That is in bytes, as it is
 * bytes that members must hash, store and send in time: a key has one for each character, and all else is UTF-8.
 */
export class MeteredState implements StateReader {
  #readsLength = 0
  #writesLength = 0
  #valuesLength = 0
  #scans = 0
  #allowedLength = LIMITS.effectsLength - RESERVED_LENGTH
  readonly scout: Scout
  /** What tables' `upgrade` functions have used. It is apart from the calls' own, so that no call fails for it. */
  upgradeFuel = 0

  constructor(
    private readonly reader: StateReader,
    private readonly writer?: StateWriter,
  ) {
    this.scout = new Scout(reader)
  }

  get effectsLength(): number {
    return this.#readsLength + this.#writesLength
  }

  get(key: string): string | undefined {
    this.#countRead(checkKey(key).length)
    return this.#counted(this.reader.get(key))
  }

  /** The value from before the attempt. A reader alone has no other. */
  before(key: string): string | undefined {
    this.#countRead(key.length)
    return this.#counted(this.writer ? this.writer.before(key) : this.reader.get(key))
  }

  content(key: string): string | undefined {
    return this.reader.content(key)
  }

  scan(range: Range): Row[] {
    if (range.from >= range.to) return []
    if (++this.#scans > LIMITS.scans) {
      throw overLimit('TOO_MANY_SCANS', `one transaction or query may scan at most ${LIMITS.scans} times`)
    }
    // A bound is a key and up to two more characters, and a scan that is cut short is recorded up to its last key.
    for (const bound of [range.from, range.to]) checkKey(bound.slice(2))
    this.#countRead(range.from.length + range.to.length + LIMITS.keyLength)
    const rows = this.scout.scan(range)
    for (const [key, value] of rows) this.#counted(value, key.length)
    return rows
  }

  put(key: string, value: string): void {
    this.#writerFor(key, Buffer.byteLength(value)).put(key, value)
  }

  delete(key: string): void {
    this.#writerFor(key, 0).delete(key)
  }

  add(key: string, amount: bigint): void {
    // With 20 digits to spare, no number of adds can take a total past what value text holds.
    const digits = `${amount}`
    if (amount !== 0n) parseBigint(digits + '0'.repeat(20))
    this.#writerFor(key, digits.length).add(key, amount)
  }

  /** Counts what else enters the effects: events, results and rules. */
  countOutput(sizeBytes: number): void {
    this.#checkRoom(sizeBytes)
    this.#writesLength += sizeBytes + ENTRY_LENGTH
  }

  countUpgrade(fuel: number): void {
    if ((this.upgradeFuel += fuel) <= RUNTIME_LIMITS.upgradeFuel) return
    throw overLimit(
      'OUT_OF_FUEL',
      'too many of the rows that it read have yet to be upgraded; read fewer, or try later',
    )
  }

  rollback(): void {
    this.writer?.rollback()
    this.#writesLength = 0
  }

  /** Lets the replica record a failure that used up a limit. */
  openReserve(): void {
    this.#allowedLength = LIMITS.effectsLength - RESERVED_LENGTH / 4
    this.#valuesLength = 0
  }

  #writerFor(key: string, valueLength: number): StateWriter {
    if (!this.writer) throw refusal('READ_ONLY', 'a query cannot write')
    this.countOutput(checkKey(key).length + valueLength)
    return this.writer
  }

  #countRead(length: number): void {
    this.#checkRoom(length)
    this.#readsLength += length + ENTRY_LENGTH
  }

  #checkRoom(length: number): void {
    if (this.effectsLength + length + ENTRY_LENGTH <= this.#allowedLength) return
    const what = 'the keys read, values written, events and results of one transaction'
    throw overLimit('EFFECTS_TOO_LARGE', `${what} may total at most ${this.#allowedLength} bytes; split it up`)
  }

  #counted(value: string | undefined, extraLength = 0): string | undefined {
    this.#valuesLength += (value?.length ?? 0) + extraLength
    if (this.#valuesLength <= RUNTIME_LIMITS.readLength) return value
    const message = `one transaction or query may read at most ${RUNTIME_LIMITS.readLength} characters; use smaller pages`
    throw overLimit('READ_TOO_LARGE', message)
  }
}

function checkKey(key: string): string {
  if (key.length <= LIMITS.keyLength) return key
  throw overLimit(
    'KEY_TOO_LONG',
    `a key may take at most ${LIMITS.keyLength} bytes, with its contract's and table's names`,
  )
}
