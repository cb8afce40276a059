import { failedChecksum, ifSound, ChecksumTally, weightOf } from './checksums.js'
import { HOST_PREFIX, KEYS, sectionOf, SECTIONS, type Section } from './layout.js'

export interface Fault {
  section: Section
  detail: string
}

/** Checks the stored rows of one moment, in any order, against their checksums and the tallies among them. */
export class RowCheck {
  readonly #found = new ChecksumTally()
  readonly #expected = new ChecksumTally()
  readonly #faults = new Map<Section, string>()
  readonly #lacking = new Set<string>([KEYS.identity, KEYS.tally])

  add(key: string, stored: string): void {
    if (key === KEYS.identity) return void this.#lacking.delete(key)
    if (key.startsWith(HOST_PREFIX)) return
    const value = ifSound(key, stored)
    if (value === undefined) this.#faults.set(sectionOf(key), failedChecksum(key))
    else if (key === KEYS.tally || key === KEYS.pruningTally) {
      this.#expected.include(value)
      this.#lacking.delete(key)
    } else this.#found.move(key, weightOf(stored))
  }

  /** A row that it has had has changed its weight. */
  move(key: string, by: number): void {
    this.#found.move(key, by)
  }

  /** The gravest row so far that fails its checksum. */
  get brokenRow(): Fault | undefined {
    const section = SECTIONS.find((one) => this.#faults.has(one))
    return section && { section, detail: this.#faults.get(section)! }
  }

  /** The gravest, once it has had every row of these sections. The tallies are in the first, which it always needs. */
  faultIn(sections: readonly Section[] = SECTIONS): Fault | undefined {
    for (const section of sections) {
      const detail = this.#faults.get(section) ?? this.#mismatchIn(section)
      if (detail) return { section, detail }
    }
    return undefined
  }

  #mismatchIn(section: Section): string | undefined {
    const [lacking] = this.#lacking
    if (lacking) return `the row ${lacking} is missing`
    if (this.#found.sums[section] === this.#expected.sums[section]) return undefined
    return `a row of ${section} is missing, extra or out of date`
  }
}
