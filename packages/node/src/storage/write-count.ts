import { closeSync, constants, existsSync, openSync, readFileSync, writeSync } from 'node:fs'
import { join } from 'node:path'
import { sortable } from '@psephos/core'
import { Damaged, HOST_PREFIX, prefixRange } from '@psephos/protocol'
import type { ChainedBatch, ClassicLevel } from 'classic-level'

export const WRITES_FILE = 'WRITES'

/** What the file says, which is nothing if a power cut kept it from the disk. */
export function readWritesFile(path: string): { count: number; manifest: string | undefined } {
  const file = join(path, WRITES_FILE)
  const [, count = 0, manifest] = /^(\d{16}) (\S+)\n/.exec(existsSync(file) ? readFileSync(file, 'latin1') : '') ?? []
  return { count: Number(count), manifest }
}

/** LevelDB begins a new manifest each time that it is opened. */
export function currentManifest(path: string): string {
  return readFileSync(join(path, 'CURRENT'), 'latin1').trim()
}

/** The numbers of the writes that no later one has followed. There is one, unless writes were dropped. */
export async function lastWritesOf(db: ClassicLevel): Promise<number[]> {
  const { from, to } = prefixRange(HOST_PREFIX)
  return (await db.keys({ gte: from, lt: to }).all()).map((key) => Number(key.slice(from.length)))
}

/**
 * Tells writes that LevelDB has dropped from its log, in silence, from a last one that was torn. Each write puts a
 * numbered row and deletes the one before, so a gap leaves two rows. Once it is fsynced its number goes in a file
 * outside the log, so a lost end leaves the row behind the file. The file needs no fsync: it may lag, but never leads.
 */
export class WriteCount {
  readonly #file: number
  readonly #manifest: string

  private constructor(
    path: string,
    private count: number,
  ) {
    this.#manifest = currentManifest(path)
    this.#file = openSync(join(path, WRITES_FILE), constants.O_WRONLY | constants.O_CREAT, 0o600)
    this.synced()
  }

  /** @throws Damaged */
  static async open(db: ClassicLevel): Promise<WriteCount> {
    const [count = 0, ...others] = await lastWritesOf(db)
    if (others.length > 0) throw new Damaged('writes are missing from the middle of its log')
    if (!(count >= readWritesFile(db.location).count)) throw new Damaged('writes that had been fsynced are missing')
    return new WriteCount(db.location, count)
  }

  stamp(batch: ChainedBatch<ClassicLevel, string, string>): void {
    batch.del(HOST_PREFIX + sortable(this.count)).put(HOST_PREFIX + sortable(++this.count), '')
  }

  synced(): void {
    writeSync(this.#file, `${sortable(this.count)} ${this.#manifest}\n`, 0)
  }

  close(): void {
    closeSync(this.#file)
  }
}
