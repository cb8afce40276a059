import {
  decodeHistoryRow,
  formatOf,
  identityRow,
  ifSound,
  KEYS,
  networkOf,
  sectionOf,
  Tally,
  weightOf,
  withChecksum,
  type Fault,
} from '@psephos/protocol'
import type { ClassicLevel } from 'classic-level'
import { pagesOf } from '../damage/checks.js'
import { BlockReader } from '../storage/block-reader.js'

/** It is there from the first write of an upgrade to the last. */
const UNFINISHED = 'm/upgrading'
const HEIGHT_DIGITS = 16

export async function needsUpgrade(db: ClassicLevel): Promise<boolean> {
  const [identity, unfinished] = await db.getMany([KEYS.identity, UNFINISHED])
  return (
    identity !== undefined && (unfinished !== undefined || (formatOf(identity) === 1 && !(await db.has(KEYS.tally))))
  )
}

/**
 * Brings storage format 1 to 2, in place: every row gets the checksum that only blocks had, and the database its tally.
 * If it is cut short, it begins again, and passes over the rows that are done. Gives what it found wrong.
 */
export async function upgradeDatabase(db: ClassicLevel): Promise<Fault | undefined> {
  const identity = identityRow(networkOf((await db.get(KEYS.identity))!))
  // From here on 0.1.0 refuses it, and so never meets rows of both formats.
  await db
    .batch()
    .put(...identity)
    .put(UNFINISHED, '')
    .write({ sync: true })
  const tally = new Tally()
  const review = new Review()
  for await (const page of pagesOf(db)) {
    const batch = db.batch()
    for (const [key, stored] of page) {
      if (key === KEYS.identity || key === UNFINISHED) continue
      const value = ifSound(key, stored)
      if (value !== undefined || sectionOf(key) === 'blocks') tally.move(key, weightOf(stored))
      else batch.put(...tally.store(key, stored))
      review.add(key, value ?? (sectionOf(key) === 'blocks' ? undefined : stored))
    }
    await batch.write({ sync: true })
  }
  const fault = review.faultIn(new BlockReader(db))
  // Should the host end before it has marked the damage, the next start must find it again.
  if (fault?.section === 'state') tally.move(KEYS.state(''), 1)
  await db
    .batch()
    .put(...tally.row())
    .del(UNFINISHED)
    .write({ sync: true })
  return fault
}

/** A checksum would vouch for a row that was wrong already. But format 1 holds each value twice: as state, and as history. */
class Review {
  /** Each value that history ends on is added, and each value of the state taken away. */
  readonly #balance = new Tally()
  #latest: { prefix: string; weight: number } | undefined
  readonly #heights: number[] = []
  #hasBrokenBlock = false

  /** In the order of the keys. */
  add(key: string, value: string | undefined): void {
    if (value === undefined) this.#hasBrokenBlock = true
    else if (key.startsWith(KEYS.allHistory)) {
      const prefix = key.slice(0, -HEIGHT_DIGITS)
      const held = decodeHistoryRow(value).value
      const weight = held === undefined ? 0 : weightOf(withChecksum(prefix, held))
      this.#balance.move(prefix, weight - (this.#latest?.prefix === prefix ? this.#latest.weight : 0))
      this.#latest = { prefix, weight }
    } else if (sectionOf(key) === 'state' && !key.startsWith(KEYS.state('!'))) {
      const prefix = KEYS.historyPrefix(key.slice(KEYS.state('').length))
      this.#balance.move(prefix, -weightOf(withChecksum(prefix, value.slice(value.indexOf(' ') + 1))))
    } else if (key.startsWith('b/') && key.length === KEYS.block(0).length) this.#heights.push(Number(key.slice(2)))
  }

  faultIn(reader: BlockReader): Fault | undefined {
    if (this.#balance.sums.history !== 0 || !this.#latest) {
      return { section: 'state', detail: 'its state is not the one that its history ends on' }
    }
    const pruned = reader.heightAt(KEYS.pruned)
    const isWhole = this.#heights.filter((height) => height > pruned).length === reader.sealed.height - pruned
    return isWhole && !this.#hasBrokenBlock ? undefined : { section: 'blocks', detail: 'a block is missing or damaged' }
  }
}
