import { mkdir, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { copyOwnRows, Damaged, rebuildLedger, StoredLedger } from '@psephos/protocol'
import { ClassicLevel } from 'classic-level'
import type { NodeHost } from '../retention/snapshot.js'
import { isCorruption, LevelDisk } from '../storage/level-disk.js'
import { voteRowsOf } from '../storage/rows.js'
import { lastWritesOf, readWritesFile } from '../storage/write-count.js'
import { findFault } from './checks.js'
import { filesAsFound, linkFiles } from './files.js'

/**
 * Builds a new database at `draft` from the damaged one at `path`, if that still has all its votes and all its blocks.
 * The node has then forgotten nothing. Otherwise it gives what is lacking.
 */
export async function salvage(path: string, draft: string, host: NodeHost): Promise<string | undefined> {
  const lacking = await salvageFrom(path, path, draft, host)
  // Opening it may have dropped what a damaged manifest failed to name.
  return lacking && filesAsFound(path) !== path ? salvageFrom(filesAsFound(path), path, draft, host) : lacking
}

async function salvageFrom(files: string, path: string, draft: string, host: NodeHost): Promise<string | undefined> {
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
    const votes = new Map(await voteRowsOf(db))
    const ledger = new StoredLedger(
      (key) => votes.get(key) ?? db.getSync(key),
      (detail) => new Damaged(detail),
    )
    if (ledger.prunedHeight > 0) return 'its first blocks have been pruned'
    await rebuildLedger(disk, host.folder, (key) => ledger.sound(key), host.log)
    await copyOwnRows(votes, ledger, disk)
    return undefined
  } catch (error) {
    if (error instanceof Damaged || isCorruption(error)) return error.message
    throw error
  } finally {
    await Promise.all([disk.close(), source?.close()])
    await rm(copy, { recursive: true, force: true })
  }
}
