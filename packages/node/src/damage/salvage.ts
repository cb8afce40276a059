import { mkdir, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { Damaged, ifSound, KEYS, OWN_PREFIXES, rebuildLedger, type Logger } from '@psephos/protocol'
import { ClassicLevel } from 'classic-level'
import type { Folder } from '../folder/folder.js'
import { isCorruption, LevelDisk } from '../storage/level-disk.js'
import { lastWritesOf, readWritesFile } from '../storage/write-count.js'
import { findFault, pagesOf, VOTE_RANGES } from './checks.js'
import { filesAsFound, linkFiles } from './files.js'

interface Host {
  log: Logger
  fail(error: Error): never
}

/**
 * Builds a new database at `draft` from the damaged one at `path`, if that still has all its votes and all its blocks.
 * The node has then forgotten nothing. Otherwise it gives what is lacking.
 */
export async function salvage(folder: Folder, path: string, draft: string, host: Host): Promise<string | undefined> {
  const lacking = await salvageFrom(path, folder, path, draft, host)
  // Opening it may have dropped what a damaged manifest failed to name.
  return lacking && filesAsFound(path) !== path ? salvageFrom(filesAsFound(path), folder, path, draft, host) : lacking
}

async function salvageFrom(
  files: string,
  folder: Folder,
  path: string,
  draft: string,
  host: Host,
): Promise<string | undefined> {
  const copy = join(path, 'salvage')
  linkFiles(files, copy)
  await rm(draft, { recursive: true, force: true })
  await mkdir(draft, { mode: 0o700 })
  const disk = await LevelDisk.open(draft, host.fail)
  let source: ClassicLevel | undefined
  try {
    // It gathers whatever rows the files still hold, with no need of a manifest. The checks say whether that is all.
    await ClassicLevel.repair(copy).catch(({ message }: Error) => Promise.reject(new Damaged(message)))
    const db = (source = new ClassicLevel(copy))
    await db.open()
    if (!(Math.max(0, ...(await lastWritesOf(db))) >= readWritesFile(path).count)) return 'its latest writes are lost'
    const fault = await findFault(db, 'votes')
    if (fault) return fault.detail

    // Repair orders files by their numbers, which misleads a read of one key until they are merged.
    await db.compactRange('', '\uffff')
    const votes = new Map<string, string>()
    for (const range of VOTE_RANGES) {
      for await (const page of pagesOf(db, range)) for (const [key, stored] of page) votes.set(key, stored)
    }
    const soundRow = (key: string): string | undefined => ifSound(key, votes.get(key) ?? db.getSync(key))
    if (soundRow(KEYS.pruned) !== undefined) return 'its first blocks have been pruned'
    const storage = await rebuildLedger(disk, folder, soundRow, host.log)
    for (const key of votes.keys()) {
      if (OWN_PREFIXES.some((prefix) => key.startsWith(prefix))) storage.set(key, soundRow(key))
    }
    await storage.written()
    return undefined
  } catch (error) {
    if (error instanceof Damaged || isCorruption(error)) return error.message
    throw error
  } finally {
    await Promise.all([disk.close(), source?.close()])
    await rm(copy, { recursive: true, force: true })
  }
}
