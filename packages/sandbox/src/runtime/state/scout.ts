import { Suspension, type Range, type Row, type StateReader } from '@psephos/protocol'

/** Most calls scan no more than this, and are better off stopping at once. */
const UNSCOUTED_SCANS = 2

/**
 * A scan whose rows are still on the disk costs another run of the whole request, and a hundred runs outlast an
 * attempt's window. So a run that scans a lot goes on past such a scan, as if it had found nothing, to learn what else
 * it will ask for. Nothing comes of that run but the list of ranges.
 */
export class Scout {
  #scans = 0
  #isScouting = false
  #first: Range | undefined
  #ahead: Map<string, Range> | undefined

  constructor(private readonly reader: StateReader) {}

  /** @throws Suspension if any scan within `work` went unanswered, whatever `work` gave or threw */
  run<T>(work: () => T): T {
    this.#isScouting = true
    try {
      const result = work()
      if (!this.#first) return result
    } catch (thrown) {
      if (!this.#first) throw thrown
    } finally {
      this.#isScouting = false
    }
    throw new Suspension({ prefetch: this.#first, ahead: [...(this.#ahead?.values() ?? [])] })
  }

  scan(range: Range): Row[] {
    if (!this.#isScouting || ++this.#scans <= UNSCOUTED_SCANS) return this.reader.scan(range)
    try {
      return this.reader.scan(range)
    } catch (thrown) {
      if (!(thrown instanceof Suspension && 'prefetch' in thrown.cause)) throw thrown
      const { prefetch } = thrown.cause
      // A guess is not worth reading past.
      const guess = { ...range, limit: Math.min(prefetch.limit, 2 * range.limit + 64) }
      if (this.#first) (this.#ahead ??= new Map()).set(JSON.stringify(guess), guess)
      else this.#first = prefetch
      return []
    }
  }
}
