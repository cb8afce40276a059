import type { Clock, Disk, DiskOperation, Range, Row } from '@psephos/protocol'

/** Keys are grouped by this many of their first characters, so that a scan need not look at them all. */
const GROUP_LENGTH = 3

export class MemoryDisk implements Disk {
  readonly #groups = new Map<string, Map<string, string>>()

  constructor(private readonly clock: Pick<Clock, 'defer'>) {}

  get(key: string): string | undefined {
    return this.#groups.get(key.slice(0, GROUP_LENGTH))?.get(key)
  }

  scan({ from, to, limit, reverse }: Range, done: (rows: Row[]) => void): void {
    const rows: Row[] = []
    for (const [start, group] of this.#groups) {
      if (start < from.slice(0, GROUP_LENGTH) || start >= to) continue
      for (const row of group) if (row[0] >= from && row[0] < to) rows.push(row)
    }
    rows.sort(([a], [b]) => (a < b !== reverse ? -1 : 1))
    this.clock.defer(() => done(rows.slice(0, limit)))
  }

  write(operations: readonly DiskOperation[], done: () => void): void {
    for (const [key, value] of operations) {
      const start = key.slice(0, GROUP_LENGTH)
      let group = this.#groups.get(start)
      if (!group) this.#groups.set(start, (group = new Map()))
      if (value === undefined) group.delete(key)
      else group.set(key, value)
    }
    this.clock.defer(done)
  }
}
