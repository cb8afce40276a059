import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { Damaged, RowCheck, SECTIONS, VOTE_RANGES, type Fault } from '@psephos/protocol'
import type { ClassicLevel } from 'classic-level'
import { pagesOf } from '../storage/rows.js'
import { isTableSound } from '../storage/table-file.js'

export interface TableFile {
  name: string
  bytes: number
}

/** The table files that are in use, newest first. Any other may be half written. */
export function tableFilesOf(db: ClassicLevel): TableFile[] {
  return [...db.getProperty('leveldb.sstables').matchAll(/^ (\d+):(\d+)\[/gm)]
    .sort((a, b) => Number(b[1]) - Number(a[1]))
    .map(([, number, bytes]) => ({ name: `${number!.padStart(6, '0')}.ldb`, bytes: Number(bytes) }))
}

/** @throws Damaged */
export async function checkTableFile(db: ClassicLevel, { name, bytes }: TableFile): Promise<void> {
  const file = await readFile(join(db.location, name)).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOENT') throw error
    if (tableFilesOf(db).some((table) => table.name === name)) throw new Damaged(`the file ${name} is missing`)
  })
  if (file && (file.length !== bytes || !isTableSound(file))) throw new Damaged(`the file ${name} fails its checksums`)
}

/** For a database that nothing is writing to. */
export async function findFault(db: ClassicLevel, rows: 'all' | 'votes'): Promise<Fault | undefined> {
  const check = new RowCheck()
  for (const range of rows === 'all' ? [{}] : VOTE_RANGES) {
    for await (const page of pagesOf(db, range)) for (const row of page) check.add(...row)
  }
  return check.faultIn(rows === 'all' ? SECTIONS : [rows])
}
