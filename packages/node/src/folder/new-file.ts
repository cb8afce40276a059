import { existsSync } from 'node:fs'
import { dirname } from 'node:path'
import { FileError, writeWhole, type WriteOptions } from '@psephos/sdk/files'

/** A file that takes long to write, and that only its owner can read. A path that cannot be had is refused first. */
export async function writeNewFile(
  path: string,
  contents: AsyncIterable<string | Buffer>,
  check?: WriteOptions['check'],
): Promise<void> {
  if (existsSync(path)) throw new FileError(`${path} already exists: choose another name`)
  if (!existsSync(dirname(path))) throw new FileError(`the folder ${dirname(path)} does not exist: make it first`)
  await writeWhole(path, contents, { secret: true, check })
}
