import { createWriteStream, existsSync } from 'node:fs'
import { link, rm, stat } from 'node:fs/promises'
import { dirname } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { createGzip } from 'node:zlib'
import { FileError, syncFolder } from '@psephos/sdk/files'
import { findRunningNode } from '../control/client.js'
import { openDatabase, readFolder } from '../folder/folder.js'
import { readSettings } from '../folder/settings.js'
import { backupLines, readBackup } from './format.js'

export interface BackupSummary {
  rows: number
  sizeBytes: number
}

async function* fromStoppedNode(dir: string): AsyncGenerator<string> {
  const { network, nodeKey } = await readFolder(dir)
  const disk = await openDatabase(dir)
  try {
    yield* backupLines(disk.db, { network, nodeKey, settings: await readSettings(dir) })
  } finally {
    await disk.close()
  }
}

/** Backs up a node, running or not, and reads the file back before it gives it its name. */
export async function takeBackup(dir: string, path: string, progress: (bytes: number) => void): Promise<BackupSummary> {
  if (existsSync(path)) throw new FileError(`${path} already exists: choose another name`)
  if (!existsSync(dirname(path))) throw new FileError(`the folder ${dirname(path)} does not exist: make it first`)
  const lines = (await (await findRunningNode(dir))?.backup()) ?? fromStoppedNode(dir)
  const draft = `${path}.${crypto.randomUUID()}.tmp`
  try {
    const file = createWriteStream(draft, { flags: 'wx', mode: 0o600, flush: true })
    file.on('drain', () => progress(file.bytesWritten))
    await pipeline(lines, createGzip({ level: 1 }), file)
    let rows = 0
    await readBackup(draft, { header() {}, rows: (page) => void (rows += page.length) })
    await link(draft, path)
    await syncFolder(dirname(path))
    return { rows, sizeBytes: (await stat(path)).size }
  } finally {
    await rm(draft, { force: true })
  }
}
