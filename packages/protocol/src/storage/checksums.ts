import { hash } from '@psephos/core'
import type { Row } from '../execution/executor.js'
import { KEYS, sectionOf, SECTIONS, type Section } from './layout.js'

const CHECKSUM_LENGTH = 11
/** A row's weight is this many digits of its checksum. Two weights still add up to a safe integer. */
const WEIGHT_DIGITS = 8
const MODULUS = 64 ** WEIGHT_DIGITS
const DIGITS = new Uint8Array(128)
Array.from('ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_').forEach((digit, value) => {
  DIGITS[digit.charCodeAt(0)] = value
})

/** The database is not as it was written. The message says how, and names no key, as keys are users' data. */
export class Damaged extends Error {}

/** A read that meets damage has stopped the replica before it throws, so nothing is left to do but leave off. */
export function unlessDamaged(action: () => void): void {
  try {
    action()
  } catch (error) {
    if (!(error instanceof Damaged)) throw error
  }
}

function checksumOf(key: string, value: string): string {
  return hash(`stored ${key} ${value}`).slice(0, CHECKSUM_LENGTH)
}

/** A row as it is stored. LevelDB does not check its own checksums when it reads. */
export function withChecksum(key: string, value: string): string {
  return checksumOf(key, value) + value
}

export function withoutChecksum(stored: string): string {
  return stored.slice(CHECKSUM_LENGTH)
}

/** What a stored row counts towards a scan's `maxLength`. The caller sees it without its checksum. */
export function scannedLength([key, stored]: Row): number {
  return key.length + stored.length - CHECKSUM_LENGTH
}

/** The value of a stored row, unless it is missing or damaged. */
export function ifSound(key: string, stored: string | undefined): string | undefined {
  const value = stored?.slice(CHECKSUM_LENGTH)
  return value !== undefined && stored!.startsWith(checksumOf(key, value)) ? value : undefined
}

export function failedChecksum(key: string): string {
  return `a row of ${sectionOf(key)} fails its checksum`
}

/** What a stored row adds to a tally. An absent one adds nothing. */
export function weightOf(stored: string | undefined): number {
  let weight = 0
  if (stored) for (let at = 0; at < WEIGHT_DIGITS; at++) weight = weight * 64 + (DIGITS[stored.charCodeAt(at)] ?? 0)
  return weight
}

export function differenceOf(a: number, b: number): number {
  return (((a - b) % MODULUS) + MODULUS) % MODULUS
}

/**
 * The sum of the rows' checksums, for each section of the database. It follows a write without reading the other rows,
 * and shows what a checksum cannot: a row that is missing, extra or out of date. It is for accidents, not forgeries.
 */
export class ChecksumTally {
  readonly sums: Record<Section, number> = { votes: 0, state: 0, history: 0, blocks: 0 }

  /** `text` is what `toString` gave. */
  constructor(text?: string) {
    if (text) this.include(text)
  }

  include(text: string): void {
    text.split(' ').forEach((sum, at) => this.#add(SECTIONS[at]!, Number(sum)))
  }

  /** A row's weight changes by this much. */
  move(key: string, by: number): void {
    this.#add(sectionOf(key), by)
  }

  /** Counts a new row, and gives it as it is stored. */
  store(key: string, value: string): [key: string, stored: string] {
    const stored = withChecksum(key, value)
    this.move(key, weightOf(stored))
    return [key, stored]
  }

  /** The row that holds it, which goes in one batch with the rows that it counts. */
  row(key: string = KEYS.tally): [key: string, stored: string] {
    return [key, withChecksum(key, this.toString())]
  }

  toString(): string {
    return SECTIONS.map((section) => this.sums[section]).join(' ')
  }

  #add(section: Section, weight: number): void {
    const sum = this.sums[section] + weight
    this.sums[section] = sum < 0 ? sum + MODULUS : sum >= MODULUS ? sum - MODULUS : sum
  }
}
