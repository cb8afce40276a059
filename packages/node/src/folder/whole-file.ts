import { createWriteStream, existsSync } from 'node:fs'
import { link, rm } from 'node:fs/promises'
import { dirname } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { FileError, syncFolder } from '@psephos/sdk/files'

/** Writes a new file that only its owner can read. It gets its name once it is whole, and has passed `check`. */
export async function writeWhole(
  path: string,
  contents: AsyncIterable<string | Buffer>,
  check?: (draft: string) => Promise<unknown>,
): Promise<void> {
  if (existsSync(path)) throw new FileError(`${path} already exists: choose another name`)
  if (!existsSync(dirname(path))) throw new FileError(`the folder ${dirname(path)} does not exist: make it first`)
  const draft = `${path}.${crypto.randomUUID()}.tmp`
  try {
    await pipeline(contents, createWriteStream(draft, { flags: 'wx', mode: 0o600, flush: true }))
    await check?.(draft)
    await link(draft, path)
    await syncFolder(dirname(path))
  } finally {
    await rm(draft, { force: true })
  }
}
