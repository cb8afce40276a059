import { pipeline } from 'node:stream'
import { createGzip } from 'node:zlib'
import { findRunningNode } from '../control/client.js'
import { openDatabase, readFolder } from '../folder/folder.js'
import { readSettings } from '../folder/settings.js'
import { writeWhole } from '../folder/whole-file.js'
import { backupLines, readBackup } from './format.js'

export interface BackupSummary {
  rows: number
  sizeBytes: number
}

async function* fromStoppedNode(dir: string, withSettings: boolean): AsyncGenerator<string> {
  const { network, nodeKey } = await readFolder(dir)
  const disk = await openDatabase(dir)
  try {
    yield* backupLines(disk.db, { network, nodeKey, settings: withSettings ? await readSettings(dir) : {} })
  } finally {
    await disk.close()
  }
}

/** Backs up a node, running or not, and reads the file back before it gives it its name. */
export async function takeBackup(
  dir: string,
  path: string,
  progress: (bytes: number) => void,
  { withSettings = true } = {},
): Promise<BackupSummary> {
  let sizeBytes = 0
  async function* compressed(): AsyncGenerator<Buffer> {
    const lines = (await (await findRunningNode(dir))?.backup(withSettings)) ?? fromStoppedNode(dir, withSettings)
    for await (const chunk of pipeline(lines, createGzip({ level: 1 }), () => {}) as AsyncIterable<Buffer>) {
      progress((sizeBytes += chunk.length))
      yield chunk
    }
  }
  let rows = 0
  await writeWhole(path, compressed(), (draft) =>
    readBackup(draft, { header() {}, rows: (page) => void (rows += page.length) }),
  )
  return { rows, sizeBytes }
}
