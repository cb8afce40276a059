import { existsSync } from 'node:fs'
import { pipeline } from 'node:stream'
import { createGzip } from 'node:zlib'
import { findRunningNode } from '../admin/client.js'
import { openDatabase, readFolder } from '../folder/folder.js'
import { pathsOf } from '../folder/paths.js'
import { readSettings } from '../folder/settings.js'
import { writeNewFile } from '../folder/new-file.js'
import { NodeError } from '../node-error.js'
import { ledgerIn } from '../storage/rows.js'
import { backupLines, checkBackup } from './format.js'

export interface BackupSummary {
  rows: number
  sizeBytes: number
}

async function* fromStoppedNode(dir: string, withSettings: boolean): AsyncGenerator<string> {
  const { network, nodeKey } = await readFolder(dir)
  const noLedger = new NodeError('INVALID_FOLDER', `${dir} holds no ledger yet: start its node`)
  if (!existsSync(pathsOf(dir).db)) throw noLedger
  const disk = await openDatabase(dir)
  try {
    const ledger = ledgerIn(disk.db)
    if (ledger.format === undefined) throw noLedger
    ledger.check(network)
    yield* backupLines(disk.db, { network, nodeKey, settings: withSettings ? await readSettings(dir) : {} })
  } finally {
    await disk.close()
  }
}

/** Backs up a node, running or not, and checks every row of the file before it gives it its name. */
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
  await writeNewFile(path, compressed(), async (draft) => {
    const { fault } = await checkBackup(draft, { header() {}, rows: (page) => void (rows += page.length) })
    if (!fault) return
    const advice = 'back up another node, or this one once it has repaired itself'
    throw new NodeError('DATABASE_DAMAGED', `no backup was made, as the database is damaged (${fault}): ${advice}`)
  })
  return { rows, sizeBytes }
}
