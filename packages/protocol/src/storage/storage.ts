import type { Range, Row } from '../execution/executor.js'
import type { Disk, DiskRange, FrozenDisk } from '../host.js'

/** Storage as it was at one moment: the disk, under the writes that had yet to reach it. */
export interface Frozen {
  disk: FrozenDisk
  unwritten: ReadonlyMap<string, string | undefined>
}

/**
 * The disk, with group commit. Writes gather until `commit`, and reads see them at once. Nothing that depends on a
 * write leaves the replica before that commit is done.
 */
export class Storage {
  #pending = new Map<string, string | undefined>()
  #writing: Map<string, string | undefined> | undefined
  #scans: (() => void)[] = []

  constructor(
    private readonly disk: Disk,
    /** Called whenever there is something to commit. */
    private readonly wake: () => void,
  ) {}

  get(key: string): string | undefined {
    if (this.#pending.has(key)) return this.#pending.get(key)
    return this.#writing?.has(key) ? this.#writing.get(key) : this.disk.get(key)
  }

  /** With no value, deletes. */
  set(key: string, value: string | undefined): void {
    if (this.#pending.size === 0) this.wake()
    this.#pending.set(key, value)
  }

  /** Sees at least every write made before this call. */
  scan(range: DiskRange, done: (rows: Row[]) => void): void {
    if (this.#pending.size === 0 && !this.#writing) this.disk.scan(range, done)
    else this.#scans.push(() => this.disk.scan(range, done))
  }

  freeze(): Frozen | undefined {
    const disk = this.disk.freeze?.()
    return disk && { disk, unwritten: new Map([...(this.#writing ?? []), ...this.#pending]) }
  }

  /** One commit runs at a time. With nothing to write, `done` is not called and the result is false. */
  commit(done: () => void): boolean {
    if (this.#pending.size === 0) return false
    this.#writing = this.#pending
    this.#pending = new Map()
    this.disk.write([...this.#writing], () => {
      this.#writing = undefined
      if (this.#pending.size === 0) for (const scan of this.#scans.splice(0)) scan()
      done()
    })
    return true
  }
}

export function prefixRange(prefix: string): Range {
  const next = String.fromCharCode(prefix.charCodeAt(prefix.length - 1) + 1)
  return { from: prefix, to: prefix.slice(0, -1) + next, limit: Infinity, reverse: false }
}
