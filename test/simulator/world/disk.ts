import type { Disk, DiskOperation } from '@psephos/protocol'
import type { Random } from './random.js'
import type { Process, Timeline } from './timeline.js'

/** A machine's storage, which outlives its processes. A write that is not yet synced may or may not survive a crash. */
export class Drive {
  rows = new Map<string, string>()
  /** The longest that a write or a scan takes. */
  latencyUs = 500
  /** Called as each write begins. */
  onWrite: (() => void) | undefined
  /** Called as each write is synced. */
  onSynced: (() => void) | undefined
  #unsynced: (readonly DiskOperation[])[] = []

  constructor(
    private readonly timeline: Timeline,
    private readonly random: Random,
    private readonly onStored: (key: string, value: string) => void,
  ) {}

  open(process: Process): Disk {
    let busyUntilUs = 0
    const soonUs = () => this.timeline.nowUs + this.random.between(50, this.latencyUs)
    return {
      get: (key) => this.rows.get(key),
      scan: ({ from, to, limit, reverse }, done) => {
        const keys: string[] = []
        for (const key of this.rows.keys()) if (key >= from && key < to) keys.push(key)
        keys.sort()
        const rows = (reverse ? keys.reverse() : keys).slice(0, limit).map((key) => [key, this.rows.get(key)!] as const)
        this.timeline.at(soonUs(), () => done(rows), process)
      },
      write: (operations, done) => {
        this.#unsynced.push(operations)
        busyUntilUs = Math.max(busyUntilUs, soonUs())
        const sync = () => {
          this.#apply(this.#unsynced.shift()!)
          this.onSynced?.()
          done()
        }
        this.timeline.at(busyUntilUs, sync, process)
        this.onWrite?.()
      },
    }
  }

  /** Gives the number of writes lost. */
  cutPower(): number {
    const kept = this.random.chance(0.3) ? this.random.between(0, this.#unsynced.length) : 0
    for (const operations of this.#unsynced.splice(0, kept)) this.#apply(operations)
    return this.#unsynced.splice(0).length
  }

  #apply(operations: readonly DiskOperation[]): void {
    for (const [key, value] of operations) {
      if (value === undefined) this.rows.delete(key)
      else this.rows.set(key, value)
    }
    for (const [key, value] of operations) if (value !== undefined) this.onStored(key, value)
  }
}
