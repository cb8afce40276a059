/** Tells the database that this node last ran on from a copy that has taken its place (docs/protocol.md, "Lost state"). */
import { readdir, readFile, stat, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { writeJsonFile } from '@psephos/sdk/files'
import { pathsOf } from './paths.js'

/** It lies among the database's files, so it is copied and moved with them. */
const SEAL = 'ORIGINAL'

/** No copy has the same, as a file's change time cannot be set. */
async function identityOf(db: string): Promise<string> {
  const { ino, ctimeNs } = await stat(join(db, SEAL), { bigint: true })
  return `${ino} ${ctimeNs}`
}

/** A tool that puts back only the files that differ leaves the seal alone. The log then has a time that was set. */
async function isLogAsWritten(db: string): Promise<boolean> {
  const numbers = (await readdir(db)).filter((name) => /^\d+\.log$/.test(name))
  const { mtimeNs, ctimeNs } = await stat(join(db, numbers.sort((a, b) => parseInt(b) - parseInt(a))[0]!), {
    bigint: true,
  })
  return mtimeNs === ctimeNs
}

/** Ask before the database is opened. A snapshot of the whole file system or machine is not told from the original. */
export async function isLatestDisk(dir: string): Promise<boolean> {
  const { db, disk } = pathsOf(dir)
  try {
    const { identity } = JSON.parse(await readFile(disk, 'utf8')) as { identity?: unknown }
    return identity === (await identityOf(db)) && (await isLogAsWritten(db))
  } catch {
    return false
  }
}

/** The database holds all that this key has signed. */
export async function markLatestDisk(dir: string): Promise<void> {
  const { db, disk } = pathsOf(dir)
  await writeFile(join(db, SEAL), '', { flush: true })
  await writeJsonFile(disk, { format: 'psephos-disk', version: 1, identity: await identityOf(db) }, { replace: true })
}
