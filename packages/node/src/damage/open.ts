import { mkdir } from 'node:fs/promises'
import { Damaged, STORAGE_FORMAT } from '@psephos/protocol'
import { isCorruption, LevelDisk } from '../storage/level-disk.js'
import { ledgerIn } from '../storage/rows.js'
import { currentManifest, readWritesFile, WriteCount } from '../storage/write-count.js'
import { needsUpgrade, upgradeDatabase } from '../upgrade/database.js'
import { checkTableFile, findFault, tableFilesOf } from './checks.js'
import { FilesBeforeOpening, lacksCurrent } from './files.js'
import { damageOf, DatabaseDamaged, markDamaged } from './mark.js'

/** Up to this size a database is checked whole as it opens. A larger one would keep the node from its work. */
const QUICK_BYTES = 8 * 1024 * 1024

/**
 * Opens a node's database, checks it, and brings it to this release's format.
 * @throws DatabaseDamaged
 */
export async function openChecked(path: string, fail: (error: Error) => never): Promise<LevelDisk> {
  // The ledger is for members' eyes, so the database is for the folder's owner alone.
  await mkdir(path, { recursive: true, mode: 0o700 })
  const known = damageOf(path)
  if (known) throw new DatabaseDamaged(path, known)
  if (lacksCurrent(path)) throw markDamaged(path, 'the file CURRENT is missing')
  const { manifest } = readWritesFile(path)
  const wasOpenedByOthers = manifest !== undefined && manifest !== currentManifest(path)
  const before = new FilesBeforeOpening(path)
  let disk: LevelDisk | undefined
  try {
    disk = await LevelDisk.open(path, fail)
    await check(disk, wasOpenedByOthers)
    before.dropAll()
    return disk
  } catch (error) {
    const damaged = error instanceof Damaged || isCorruption(error) ? markDamaged(path, error.message) : undefined
    if (damaged) before.keep()
    await disk?.close()
    throw damaged ?? error
  } finally {
    before.drop()
  }
}

async function check(disk: LevelDisk, wasOpenedByOthers: boolean): Promise<void> {
  const { db } = disk
  const tables = tableFilesOf(db)
  const isThorough = wasOpenedByOthers || tables.reduce((sum, { bytes }) => sum + bytes, 0) <= QUICK_BYTES
  if (isThorough || (await needsUpgrade(db))) for (const table of tables) await checkTableFile(db, table)
  // It is for the caller to refuse, untouched.
  if ((ledgerIn(db).format ?? 0) > STORAGE_FORMAT) return
  disk.writeCount = await WriteCount.open(db)
  if ((await db.keys({ limit: 1 }).all()).length === 0) return

  const fault = (await needsUpgrade(db)) ? await upgradeDatabase(db) : await findFault(db, isThorough ? 'all' : 'votes')
  if (fault && fault.section !== 'blocks') throw new Damaged(fault.detail)
}
