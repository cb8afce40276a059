import { KEYS } from './layout.js'
import { RowCheck, type Fault } from './row-check.js'
import type { Storage } from './storage.js'

const SLICE = { to: '\uffff', limit: 512, maxLength: 512 * 1024, reverse: false }

/** What one slice read. After the last, `fault` is what the pass found wrong, if anything. */
export interface Slice {
  rows: number
  length: number
  isLast: boolean
  fault?: Fault | undefined
}

/**
 * One pass over a database that is in use, to find the damage that no read would. It holds no snapshot, which would
 * keep every row that is deleted meanwhile on the disk: it counts the writes that land behind it instead.
 */
export class Scrub {
  readonly #check = new RowCheck()
  readonly #pruningTally: string | undefined
  #from = ''
  /** While a slice is being read, the writes that it may or may not turn out to cover. */
  #meanwhile: [key: string, by: number][] | undefined

  /** It takes the place of any earlier pass. */
  constructor(private readonly storage: Storage) {
    this.#pruningTally = storage.unchecked(KEYS.pruningTally)
    storage.onMove = (key, by) => {
      if (key < this.#from) this.#check.move(key, by)
      else this.#meanwhile?.push([key, by])
    }
  }

  /** Damage to anything but old blocks condemns the storage, and `done` is not called. */
  readSlice(done: (slice: Slice) => void): void {
    const { storage } = this
    storage.whenWritten((disk) => {
      const meanwhile = (this.#meanwhile = [] as [string, number][])
      disk.scan({ ...SLICE, from: this.#from }, (rows) => {
        const isLast = rows.length === 0
        this.#from = isLast ? SLICE.to : `${rows.at(-1)![0]}\0`
        this.#meanwhile = undefined
        let length = 0
        for (const [key, stored] of rows) {
          length += stored.length
          if (key !== KEYS.tally) this.#check.add(key, stored)
        }
        for (const [key, by] of meanwhile) if (key < this.#from) this.#check.move(key, by)
        const fault = isLast ? this.#finish() : this.#check.brokenRow
        if (fault && fault.section !== 'blocks') storage.condemn(fault.detail)
        else done({ rows: rows.length, length, isLast, fault })
      })
    })
  }

  #finish(): Fault | undefined {
    const { storage } = this
    storage.onMove = undefined
    // Pruning writes beside the replica, so a pass that it overlapped cannot add up.
    if (storage.unchecked(KEYS.pruningTally) !== this.#pruningTally) return undefined
    this.#check.add(...storage.tally.row())
    return this.#check.faultIn()
  }
}
