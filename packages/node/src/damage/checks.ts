import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { Damaged, RowCheck, SECTIONS, type Fault, type Row } from '@psephos/protocol'
import type { ClassicLevel } from 'classic-level'
import { isTableSound } from '../storage/table-file.js'

export interface Table {
  name: string
  bytes: number
}

/** The keys of the section of votes, and any that belong to no section. The rest are far more. */
export const VOTE_RANGES = [
  { gte: 'c', lt: 'h' },
  { gte: 'i', lt: 'k' },
  { gte: 'l', lt: 'n' },
  { gte: 'o', lt: 's' },
  { gte: 't' },
]

/** The table files that are in use, newest first. Any other may be half written. */
export function tablesOf(db: ClassicLevel): Table[] {
  return [...db.getProperty('leveldb.sstables').matchAll(/^ (\d+):(\d+)\[/gm)]
    .sort((a, b) => Number(b[1]) - Number(a[1]))
    .map(([, number, bytes]) => ({ name: `${number!.padStart(6, '0')}.ldb`, bytes: Number(bytes) }))
}

/** @throws Damaged */
export async function checkTable(db: ClassicLevel, { name, bytes }: Table): Promise<void> {
  const file = await readFile(join(db.location, name)).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOENT') throw error
    if (tablesOf(db).some((table) => table.name === name)) throw new Damaged(`the file ${name} is missing`)
  })
  if (file && (file.length !== bytes || !isTableSound(file))) throw new Damaged(`the file ${name} fails its checksums`)
}

export async function* pagesOf(db: ClassicLevel, range: { gte?: string; lt?: string } = {}): AsyncGenerator<Row[]> {
  const rows = db.iterator({ ...range, fillCache: false, highWaterMarkBytes: 256 * 1024 })
  try {
    for (let page; (page = await rows.nextv(2000)).length > 0;) yield page
  } finally {
    await rows.close()
  }
}

/** For a database that nothing is writing to. */
export async function findFault(db: ClassicLevel, rows: 'all' | 'votes'): Promise<Fault | undefined> {
  const check = new RowCheck()
  for (const range of rows === 'all' ? [{}] : VOTE_RANGES) {
    for await (const page of pagesOf(db, range)) for (const row of page) check.add(...row)
  }
  return check.faultIn(rows === 'all' ? SECTIONS : [rows])
}
