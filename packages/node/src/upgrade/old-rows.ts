import { decodeEnvelope, Malformed } from '@psephos/core'
import type { Fault } from '@psephos/protocol'
import {
  decodeHistoryRow,
  ifSound,
  KEYS,
  sealedCodec,
  sectionOf,
  ChecksumTally,
  weightOf,
  withChecksum,
} from '@psephos/protocol/rows'

const HEIGHT_DIGITS = 16

/**
 * Checks the rows of storage format 1, as a new checksum would vouch for a row that was wrong already. They have no
 * tally, but they hold each value twice: as state, and as history.
 */
export class OldRowCheck {
  /** Each value that history ends on is added, and each value of the state taken away. */
  readonly #balance = new ChecksumTally()
  #latest: { prefix: string; weight: number } | undefined
  readonly #heights: number[] = []
  #hasBrokenBlock = false
  #hasIdentity = false
  #prunedHeight = 0
  #sealed: string | undefined

  /** In the order of the keys. */
  add(key: string, stored: string): void {
    if (key === KEYS.identity) this.#hasIdentity = true
    else if (key === KEYS.pruned) this.#prunedHeight = Number(stored)
    else if (key === KEYS.sealed) this.#sealed = stored
    else if (sectionOf(key) === 'blocks') {
      this.#hasBrokenBlock ||= ifSound(key, stored) === undefined
      if (key.length === KEYS.block(0).length) this.#heights.push(Number(key.slice(-HEIGHT_DIGITS)))
    } else if (key.startsWith(KEYS.allHistory)) {
      const prefix = key.slice(0, -HEIGHT_DIGITS)
      const { value } = decodeHistoryRow(key, stored)
      const weight = value === undefined ? 0 : weightOf(withChecksum(prefix, value))
      this.#balance.move(prefix, weight - (this.#latest?.prefix === prefix ? this.#latest.weight : 0))
      this.#latest = { prefix, weight }
    } else if (sectionOf(key) === 'state' && !key.startsWith(KEYS.state('!'))) {
      const prefix = KEYS.historyPrefix(key.slice(KEYS.state('').length))
      this.#balance.move(prefix, -weightOf(withChecksum(prefix, stored.slice(stored.indexOf(' ') + 1))))
    }
  }

  faultIn(): Fault | undefined {
    const sealedHeight = this.#sealedHeight()
    if (sealedHeight === undefined) return { section: 'state', detail: 'its latest seal cannot be read' }
    if (this.#balance.sums.history !== 0 || !this.#latest) {
      return { section: 'state', detail: 'its state is not the one that its history ends on' }
    }
    const kept = this.#heights.filter((height) => height > this.#prunedHeight).length
    const isWhole = kept === sealedHeight - this.#prunedHeight && !this.#hasBrokenBlock
    if (!isWhole) return { section: 'blocks', detail: 'a block is missing or damaged' }
    return this.#hasIdentity ? undefined : { section: 'votes', detail: `the row ${KEYS.identity} is missing` }
  }

  #sealedHeight(): number | undefined {
    try {
      return this.#sealed === undefined ? 0 : decodeEnvelope(sealedCodec, this.#sealed).height
    } catch (error) {
      if (error instanceof Malformed) return undefined
      throw error
    }
  }
}
