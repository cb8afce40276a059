import { createHash } from 'node:crypto'
import { createReadStream } from 'node:fs'
import { pipeline } from 'node:stream'
import { createGunzip } from 'node:zlib'
import { HOST_PREFIX, RowCheck, STORAGE_FORMAT, type Row } from '@psephos/protocol'
import { checkShape, FileError, hex32, stamp } from '@psephos/sdk/files'
import type { ClassicLevel } from 'classic-level'
import * as v from 'valibot'
import { settingsSchema } from '../folder/settings.js'
import { linesOf } from '../storage/lines.js'
import { pagesOf } from '../storage/rows.js'
import { OldRowCheck } from '../upgrade/old-rows.js'

/** A backup is gzipped lines of JSON: a header, lists of database rows, and last the SHA-256 of all before it. */
const headerSchema = v.object({
  // Its version is that of its rows.
  ...stamp('psephos-backup', [1, STORAGE_FORMAT]),
  network: hex32,
  nodeKey: hex32,
  takenAt: v.string(),
  settings: settingsSchema,
})
const rowsSchema = v.array(v.strictTuple([v.string(), v.string()]))
export type BackupHeader = v.InferOutput<typeof headerSchema>

/** The text of a backup, from one snapshot of the database. */
export async function* backupLines(
  db: ClassicLevel,
  about: Pick<BackupHeader, 'network' | 'nodeKey' | 'settings'>,
): AsyncGenerator<string> {
  const hash = createHash('sha256')
  const line = (value: unknown): string => {
    const text = `${JSON.stringify(value)}\n`
    hash.update(text)
    return text
  }
  yield line({ format: 'psephos-backup', version: STORAGE_FORMAT, takenAt: new Date().toISOString(), ...about })
  for await (const page of pagesOf(db)) yield line(page.filter(([key]) => !key.startsWith(HOST_PREFIX)))
  yield `${JSON.stringify({ sha256: hash.digest('hex') })}\n`
}

export interface BackupReader {
  header(header: BackupHeader): void | Promise<void>
  rows(rows: Row[]): void | Promise<void>
}

async function* entriesOf(path: string): AsyncGenerator<[text: string, json: unknown]> {
  const input = pipeline(createReadStream(path), createGunzip(), () => {})
  try {
    for await (const text of linesOf(input)) yield [text, JSON.parse(text)]
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException
    if (code === 'ENOENT') throw new FileError(`${path} does not exist: check the path`)
    throw damaged(path, error instanceof SyntaxError ? 'a line is not JSON' : message)
  } finally {
    input.destroy()
  }
}

function damaged(path: string, cause: string): FileError {
  return new FileError(`${path} is not a whole backup (${cause}): use another copy`)
}

/** What it hands to `reader` is not to be trusted until it returns. */
export async function readBackup(path: string, reader: BackupReader): Promise<BackupHeader> {
  const hash = createHash('sha256')
  let header: BackupHeader | undefined
  let isWhole = false
  for await (const [text, json] of entriesOf(path)) {
    if (isWhole) throw damaged(path, 'it goes on after its end')
    if (!header) await reader.header((header = checkShape(headerSchema, json, path)))
    else if (Array.isArray(json)) await reader.rows(checkShape(rowsSchema, json, `${path} is damaged, in a row`))
    else if ((json as { sha256?: unknown } | null)?.sha256 === hash.copy().digest('hex')) isWhole = true
    else throw damaged(path, 'its checksum is wrong')
    hash.update(`${text}\n`)
  }
  if (!isWhole) throw damaged(path, 'it is cut short')
  return header!
}

/** As `readBackup`, and it gives what is wrong with the rows. */
export async function checkBackup(path: string, reader: BackupReader): Promise<BackupHeader & { fault?: string }> {
  let check!: RowCheck | OldRowCheck
  const header = await readBackup(path, {
    header(read) {
      check = read.version === STORAGE_FORMAT ? new RowCheck() : new OldRowCheck()
      return reader.header(read)
    },
    rows(page) {
      for (const row of page) check.add(...row)
      return reader.rows(page)
    },
  })
  const fault = check.faultIn()
  return fault ? { ...header, fault: fault.detail } : header
}
