import { existsSync } from 'node:fs'
import { mkdir, rename, rm } from 'node:fs/promises'
import { makeAdoptable } from '@psephos/protocol'
import { FileError, syncFolder } from '@psephos/sdk/files'
import { findRunningNode } from '../admin/client.js'
import { openDatabase, readFolder, rethrow } from '../folder/folder.js'
import { clearLostState, markLostState } from '../folder/lost-state.js'
import { pathsOf } from '../folder/paths.js'
import { writeSettings } from '../folder/settings.js'
import { inUse } from '../node-error.js'
import { addTo, LevelDisk } from '../storage/level-disk.js'
import { needsUpgrade, upgradeDatabase } from '../upgrade/database.js'
import { checkBackup } from './format.js'

export interface Restored {
  rows: number
  takenAt: string
  /** Where the database that was there has been moved. */
  movedTo?: string
}

/**
 * Puts a backup into a node's folder. Nothing there changes unless the whole backup is sound.
 *
 * With `adopt`, it may be any member's, and this node takes the votes in it for its own, in place of any that it has
 * forgotten. That is for when too many members have lost their disks for the ledger to seal past those votes.
 */
export async function restoreBackup(
  dir: string,
  path: string,
  progress: (rows: number) => void,
  { adopt = false } = {},
): Promise<Restored> {
  const paths = pathsOf(dir)
  const { network, nodeKey } = await readFolder(dir)
  const hadDatabase = existsSync(paths.db)
  if (await findRunningNode(dir)) throw inUse(paths.db)
  // Its lock keeps the node from starting meanwhile. A damaged database cannot be opened, by the node either.
  const lock = await openDatabase(dir).catch((error) => {
    if (error.code === 'FOLDER_IN_USE') throw error
  })
  const draft = `${paths.db}.restoring`
  await rm(draft, { recursive: true, force: true })
  await mkdir(draft, { mode: 0o700 })
  const disk = await LevelDisk.open(draft, rethrow)
  const { db } = disk
  try {
    let rows = 0
    const {
      settings,
      takenAt,
      nodeKey: owner,
      fault,
    } = await checkBackup(path, {
      header(header) {
        if (header.network !== network) throw new FileError(`${path} is a backup of another network`)
        if (header.nodeKey !== nodeKey && !adopt)
          throw new FileError(`${path} is a backup of the node with key ${header.nodeKey}`)
      },
      async rows(page) {
        await addTo(db.batch(), page).write({ sync: true })
        progress((rows += page.length))
      },
    })
    if (fault) throw new FileError(`${path} was taken of a damaged database (${fault}): use another backup`)
    if (await needsUpgrade(db)) await upgradeDatabase(db)
    if (adopt) await new Promise<void>((done) => makeAdoptable(disk, done))
    await db.close()
    await markLostState(dir, `restored from a backup of ${takenAt}`)
    if (!existsSync(paths.settings) && owner === nodeKey) await writeSettings(dir, settings)
    await rm(paths.snapshot, { recursive: true, force: true })
    const movedTo = hadDatabase ? `${paths.db}.replaced-${Date.now()}` : undefined
    await lock?.close()
    await (movedTo ? rename(paths.db, movedTo) : rm(paths.db, { recursive: true, force: true }))
    await rename(draft, paths.db)
    await syncFolder(paths.dir)
    if (adopt) await clearLostState(dir)
    return { rows, takenAt, movedTo }
  } finally {
    await Promise.all([db.close(), lock?.close()])
    await rm(draft, { recursive: true, force: true })
  }
}
