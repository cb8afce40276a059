import {
  Damaged,
  scannedLength,
  type Disk,
  type DiskOperation,
  type DiskRange,
  type FrozenDisk,
  type Row,
} from '@psephos/protocol'
import { ClassicLevel, type ChainedBatch, type Iterator, type Snapshot } from 'classic-level'
import { inUse, NodeError } from '../node-error.js'
import type { WriteCount } from './write-count.js'

const MIB = 1024 * 1024
/** Far above the longest state key with its prefixes. */
const LONGEST_KEY = 64 * 1024

interface QueuedWrite {
  operations: readonly DiskOperation[]
  done(): void
}

/** LevelDB has found one of its files wrong, or a table missing or too short. */
export function isCorruption(error: unknown): error is Error {
  const { code, message } = error as NodeJS.ErrnoException
  return (
    code === 'LEVEL_CORRUPTION' || (code === 'LEVEL_IO_ERROR' && /\.ldb: (No such file|Invalid argument)/.test(message))
  )
}

type LevelBatch = ChainedBatch<ClassicLevel, string, string>

export function addTo(batch: LevelBatch, operations: readonly DiskOperation[]): LevelBatch {
  for (const [key, value] of operations) {
    if (value === undefined) batch.del(key)
    else batch.put(key, value)
  }
  return batch
}

/** The protocol's `Disk` on LevelDB. Writes land in the order of the calls; those that queue share one fsync. */
export class LevelDisk implements Disk {
  /** Told how long each batch took to reach the disk. */
  onSync: ((seconds: number) => void) | undefined
  /** Told of corruption, in place of `fail`. The read or write that met it never ends. */
  onDamage: ((detail: string) => void) | undefined
  writeCount: WriteCount | undefined
  #queue: QueuedWrite[] = []
  #writing: Promise<void> | undefined
  #closing = false
  #held = false

  private constructor(
    readonly db: ClassicLevel,
    private readonly fail: (error: Error) => never,
  ) {}

  /**
   * LevelDB's lock on `path` is the lock on the node's folder: the system releases it however the process ends.
   *
   * @param fail Ends the process. After a failed fsync, nobody knows what the disk holds.
   */
  static async open(path: string, fail: (error: Error) => never): Promise<LevelDisk> {
    // A compaction maps a dozen files into memory, so they keep their small default size.
    const db = new ClassicLevel(path, { writeBufferSize: 12 * MIB })
    await db.open().catch(({ cause }: { cause: NodeJS.ErrnoException }) => {
      if (cause.code === 'LEVEL_LOCKED') throw inUse(path)
      // A file that is not there can only be the manifest that CURRENT names.
      const { message } = cause
      if (isCorruption(cause) || /No such file|Is a directory/.test(message)) throw new Damaged(message)
      throw new NodeError('INVALID_FOLDER', `cannot open ${path}: ${message}`)
    })
    // classic-level copies keys into a buffer that grows only when a key fills it exactly. A key that overflows it in
    // the middle of a character is cut short, and so looks absent. This sizes the buffer once and for all.
    db.getSync(' '.repeat(2 * LONGEST_KEY))
    return new LevelDisk(db, fail)
  }

  get(key: string): string | undefined {
    try {
      if (key.length > LONGEST_KEY) throw new RangeError(`a key of ${key.length} characters is too long for the disk`)
      return this.db.getSync(key)
    } catch (error) {
      this.#report(error as Error)
      throw new Damaged((error as Error).message)
    }
  }

  scan(range: DiskRange, done: (rows: Row[]) => void, snapshot?: Snapshot): void {
    if (this.#closing) return
    const { from, to, limit, reverse, maxLength = Infinity } = range
    // LevelDB's limit is a 32-bit integer.
    const options = { gte: from, lt: to, limit: limit < 2 ** 31 ? limit : -1, reverse, highWaterMarkBytes: MIB }
    readRows(this.db.iterator({ ...options, snapshot, fillCache: !snapshot }), limit, maxLength).then(
      (found) => this.#closing || done(found),
      (error) => this.#closing || this.#report(error),
    )
  }

  freeze(): FrozenDisk {
    const snapshot = this.db.snapshot()
    let isReleased = false
    return {
      scan: (range, done) => void (isReleased || this.scan(range, (rows) => isReleased || done(rows), snapshot)),
      release() {
        isReleased = true
        void snapshot.close()
      },
    }
  }

  write(operations: readonly DiskOperation[], done: () => void): void {
    if (this.#closing) return
    this.#queue.push({ operations, done })
    this.#flush()
  }

  /** While it is held, writes wait in memory. */
  hold(held: boolean): void {
    this.#held = held
    this.#flush()
  }

  /** Finishes the writes that are not held, and calls nobody back. */
  async close(): Promise<void> {
    this.#closing = true
    while (this.#writing) await this.#writing
    this.writeCount?.close()
    this.writeCount = undefined
    await this.db.close()
  }

  #report(error: Error): void {
    if (this.onDamage && isCorruption(error)) this.onDamage(error.message)
    else this.fail(error)
  }

  #flush(): void {
    if (this.#writing || this.#held || this.#queue.length === 0) return
    const writes = this.#queue
    this.#queue = []
    const startMs = performance.now()
    const batch = this.db.batch()
    for (const { operations } of writes) addTo(batch, operations)
    this.writeCount?.stamp(batch)
    this.#writing = batch.write({ sync: true }).then(
      () => {
        this.writeCount?.synced()
        this.onSync?.((performance.now() - startMs) / 1000)
        this.#writing = undefined
        this.#flush()
        for (const { done } of writes) if (!this.#closing) done()
      },
      (error) => {
        this.#report(error)
        this.#writing = undefined
        this.#closing = true
      },
    )
  }
}

async function readRows(
  iterator: Iterator<ClassicLevel, string, string>,
  limit: number,
  maxLength: number,
): Promise<Row[]> {
  const rows: Row[] = []
  for (let length = 0; rows.length < limit && length < maxLength;) {
    const more = await iterator.nextv(4096)
    if (more.length === 0) break
    for (const row of more) length += scannedLength(row)
    rows.push(...more)
  }
  await iterator.close()
  return rows
}
