import { existsSync, linkSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { WRITES_FILE } from '../storage/write-count.js'

const LEVEL_FILE = /^(CURRENT|MANIFEST-\d+|\d+\.(log|ldb))$/
const OPENING = 'opening-'
const AS_FOUND = 'as-found'

/** A file that has just been compacted away, or a file system without hard links. */
const CANNOT_LINK = ['ENOENT', 'EPERM', 'ENOTSUP']

/** LevelDB never changes a file of an earlier run, so hard links are a copy that costs nothing. */
export function linkFiles(from: string, to: string): void {
  rmSync(to, { recursive: true, force: true })
  mkdirSync(to, { mode: 0o700 })
  for (const name of readdirSync(from).filter((name) => LEVEL_FILE.test(name))) {
    try {
      linkSync(join(from, name), join(to, name))
    } catch (error) {
      if (!CANNOT_LINK.includes((error as NodeJS.ErrnoException).code!)) throw error
    }
  }
}

/** Without that file LevelDB would begin a new database, and delete the tables of this one. */
export function lacksCurrent(path: string): boolean {
  const names = readdirSync(path)
  return !names.includes('CURRENT') && names.some((name) => name === WRITES_FILE || /\.(log|ldb)$/.test(name))
}

/** Where a damaged database's files are, as they were when the damage was found. */
export function filesAsFound(path: string): string {
  return existsSync(join(path, AS_FOUND)) ? join(path, AS_FOUND) : path
}

/** As it opens, LevelDB deletes the logs, and any table that a damaged manifest fails to name. This keeps them. */
export class FilesBeforeOpening {
  readonly #links: string

  constructor(private readonly path: string) {
    this.#links = join(path, OPENING + crypto.randomUUID())
    linkFiles(path, this.#links)
  }

  keep(): void {
    if (filesAsFound(this.path) === this.path) renameSync(this.#links, join(this.path, AS_FOUND))
  }

  drop(): void {
    rmSync(this.#links, { recursive: true, force: true })
  }

  /** For the holder of the lock: those too that a crash left behind. */
  dropAll(): void {
    for (const name of readdirSync(this.path).filter((name) => name.startsWith(OPENING))) {
      rmSync(join(this.path, name), { recursive: true, force: true })
    }
  }
}
