import { link, mkdir, open, readFile, rename, rm } from 'node:fs/promises'
import { dirname } from 'node:path'
import type * as v from 'valibot'
import { FileError, parseJsonFile } from './json.js'

/** @param remedy What to do if the file does not exist. */
export async function readJsonFile<S extends v.GenericSchema>(
  path: string | URL,
  schema: S,
  remedy: string,
): Promise<v.InferOutput<S>> {
  const bytes = await readFile(path).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT') throw new FileError(`${path} does not exist: ${remedy}`, { cause: error })
    throw new FileError(`cannot read ${path}: ${error.message}`, { cause: error })
  })
  return parseJsonFile(schema, new TextDecoder().decode(bytes), String(path))
}

export interface WriteOptions {
  /** Readable by its owner alone. */
  secret?: boolean
  /** Without this, a file that exists is left as it is, and the write fails. */
  replace?: boolean
}

/** Writes durably, and so that a reader or a crash sees the whole file or none of it. */
export async function writeJsonFile(path: string, value: unknown, options: WriteOptions = {}): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: options.secret ? 0o700 : 0o777 })
  const draft = `${path}.${crypto.randomUUID()}.tmp`
  try {
    const file = await open(draft, 'wx', options.secret ? 0o600 : 0o666)
    await file
      .writeFile(`${JSON.stringify(value, undefined, 2)}\n`)
      .then(() => file.sync())
      .finally(() => file.close())
    await (options.replace ? rename : link)(draft, path)
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error
    throw new FileError(`${path} already exists: choose another name, or move it away first`)
  } finally {
    await rm(draft, { force: true })
  }
  await syncFolder(dirname(path))
}

/** Makes the names in a folder durable. Windows has no such call. */
export async function syncFolder(path: string): Promise<void> {
  if (process.platform === 'win32') return
  const folder = await open(path, 'r')
  await folder.sync().finally(() => folder.close())
}
