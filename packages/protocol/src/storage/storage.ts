import type { Range, Row } from '../execution/executor.js'
import type { Disk, DiskRange, FrozenDisk } from '../host.js'
import {
  Damaged,
  failedChecksum,
  ifSound,
  ChecksumTally,
  unlessDamaged,
  weightOf,
  withChecksum,
  withoutChecksum,
} from './checksums.js'
import { KEYS } from './layout.js'

/** Storage as it was at one moment: the disk, under the writes that had yet to reach it. */
export interface Frozen {
  disk: FrozenDisk
  unwritten: ReadonlyMap<string, string | undefined>
  stateHash: number
}

/**
 * The disk, with checksums and group commit. Writes gather until `commit`, and reads see them at once. Nothing that
 * depends on a write leaves the replica before that commit is done.
 */
export class Storage {
  /** What was first found wrong. */
  damage: string | undefined
  /** Told how each write changes the tally. */
  onMove: ((key: string, by: number) => void) | undefined
  /** Rows as they will be stored. */
  #pending = new Map<string, string | undefined>()
  #writing: Map<string, string | undefined> | undefined
  #scans: (() => void)[] = []
  #loadedTally: ChecksumTally | undefined

  constructor(
    private readonly disk: Disk,
    /** Called whenever there is something to commit. */
    private readonly wake: () => void,
    /** Called once, before the read that met the damage throws, or in place of a scan's answer. */
    private readonly onDamage: (detail: string) => void = (detail) => {
      throw new Damaged(detail)
    },
  ) {}

  /** Not read before it is needed, as the format has to be checked first. */
  get tally(): ChecksumTally {
    return (this.#loadedTally ??= new ChecksumTally(this.get(KEYS.tally)))
  }

  /** The running hash of the state, which is the same on every replica that has sealed the same block. */
  get stateHash(): number {
    return this.tally.sums.state
  }

  /** @throws Damaged */
  get(key: string): string | undefined {
    const stored = this.stored(key)
    return stored && withoutChecksum(stored)
  }

  /**
   * The row with its checksum.
   * @throws Damaged
   */
  stored(key: string): string | undefined {
    const stored = this.unchecked(key)
    if (stored !== undefined && ifSound(key, stored) === undefined) this.refuse(failedChecksum(key))
    return stored
  }

  unchecked(key: string): string | undefined {
    if (this.#pending.has(key)) return this.#pending.get(key)
    return this.#writing?.has(key) ? this.#writing.get(key) : this.disk.get(key)
  }

  /**
   * With no value, deletes. Gives the row as it is stored.
   * @param oldWeight That of the row that it replaces. To give it saves a read.
   */
  set(key: string, value: string | undefined, oldWeight = weightOf(this.stored(key))): string | undefined {
    const stored = value === undefined ? undefined : withChecksum(key, value)
    const by = weightOf(stored) - oldWeight
    this.tally.move(key, by)
    this.onMove?.(key, by)
    this.setUnchecked(key, stored)
    return stored
  }

  /** For a key that has no row. */
  add(key: string, value: string): string {
    return this.set(key, value, 0)!
  }

  setUnchecked(key: string, stored: string | undefined): void {
    if (this.#pending.size === 0) this.wake()
    this.#pending.set(key, stored)
  }

  /** Sees at least every write made before this call. */
  scan(range: DiskRange, done: (rows: Row[]) => void): void {
    this.whenWritten((disk) => disk.scan(range, this.#checking(done)))
  }

  /** Calls back at a moment when the disk has every write. */
  whenWritten(read: (disk: Pick<Disk, 'scan'>) => void): void {
    if (this.#pending.size === 0 && !this.#writing) read(this.disk)
    else this.#scans.push(() => read(this.disk))
  }

  freeze(): Frozen | undefined {
    const disk = this.disk.freeze?.()
    if (!disk) return undefined
    const unwritten = [...(this.#writing ?? []), ...this.#pending]
    return {
      disk: { scan: (range, done) => disk.scan(range, this.#checking(done)), release: () => disk.release() },
      unwritten: new Map(unwritten.map(([key, stored]) => [key, stored && withoutChecksum(stored)])),
      stateHash: this.stateHash,
    }
  }

  /** The database is damaged, so nothing more may rest on it. */
  condemn(detail: string): void {
    if (this.damage !== undefined) return
    this.damage = detail
    this.onDamage(detail)
  }

  /** As `condemn`, for a caller that cannot go on. */
  refuse(detail: string): never {
    this.condemn(detail)
    throw new Damaged(detail)
  }

  /** One commit runs at a time. With nothing to write, `done` is not called and the result is false. */
  commit(done: () => void): boolean {
    if (this.#pending.size === 0 || this.damage !== undefined) return false
    this.#writing = this.#pending.set(...this.tally.row())
    this.#pending = new Map()
    this.disk.write([...this.#writing], () => {
      this.#writing = undefined
      if (this.#pending.size === 0) for (const scan of this.#scans.splice(0)) scan()
      done()
    })
    return true
  }

  /** Commits, for a user other than a replica. */
  written(): Promise<void> {
    return new Promise((done) => this.commit(done) || done())
  }

  #checking(done: (rows: Row[]) => void): (stored: Row[]) => void {
    return (stored) => {
      const rows: Row[] = []
      for (const [key, row] of stored) {
        const value = ifSound(key, row)
        if (value === undefined) return this.condemn(failedChecksum(key))
        rows.push([key, value])
      }
      unlessDamaged(() => done(rows))
    }
  }
}

export function prefixRange(prefix: string): Range {
  const next = String.fromCharCode(prefix.charCodeAt(prefix.length - 1) + 1)
  return { from: prefix, to: prefix.slice(0, -1) + next, limit: Infinity, reverse: false }
}

/** What follows `base` in the first keys in which `start` does. */
export function restsOfKeys(storage: Storage, base: string, start: string, limit: number): Promise<string[]> {
  const range = { ...prefixRange(base + start), limit }
  return new Promise((done) => storage.scan(range, (rows) => done(rows.map(([key]) => key.slice(base.length)))))
}
