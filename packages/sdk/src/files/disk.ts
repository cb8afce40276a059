import { createWriteStream, type Stats } from 'node:fs'
import { link, mkdir, open, rename, rm } from 'node:fs/promises'
import { dirname, resolve } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { fileURLToPath } from 'node:url'
import type * as v from 'valibot'
import { FileError, parseJsonFile } from './json.js'

export interface ReadOptions {
  /** Refuses a file that other users can open. */
  secret?: boolean
}

/**
 * Kubernetes and systemd hand a service its secrets as root's files, opened to that service alone by a group or an ACL,
 * and the service cannot change them. Windows has no such modes, and a pipe is nobody's to read later.
 */
export function isOpenToOthers(file: Pick<Stats, 'mode' | 'uid' | 'isFile'>, reader = process.geteuid?.()): boolean {
  const isHandedOver = file.uid === 0 && reader !== 0
  return reader !== undefined && file.isFile() && (file.mode & (isHandedOver ? 0o027 : 0o077)) !== 0
}

function refuseIfOpen(path: string | URL, file: Stats): void {
  if (!isOpenToOthers(file)) return
  const name = path instanceof URL ? fileURLToPath(path) : path
  const word = /^[\w./@+][\w./@+-]*$/.test(name) ? name : `'${resolve(name).replaceAll("'", "'\\''")}'`
  const problem = `${name} holds a secret, and other users can open it (mode ${(file.mode & 0o777).toString(8)})`
  throw new FileError(`${problem}: run chmod 600 ${word}`)
}

/** @param remedy What to do if the file does not exist. */
export async function readBytes(path: string | URL, remedy: string, { secret }: ReadOptions = {}): Promise<Buffer> {
  const explain = (error: NodeJS.ErrnoException): never => {
    if (error.code === 'ENOENT') throw new FileError(`${path} does not exist: ${remedy}`, { cause: error })
    throw new FileError(`cannot read ${path}: ${error.message}`, { cause: error })
  }
  const file = await open(path).catch(explain)
  try {
    if (secret) refuseIfOpen(path, await file.stat())
    return await file.readFile().catch(explain)
  } finally {
    await file.close()
  }
}

export async function readJsonFile<S extends v.GenericSchema>(
  path: string | URL,
  schema: S,
  remedy: string,
  options?: ReadOptions,
): Promise<v.InferOutput<S>> {
  return parseJsonFile(schema, new TextDecoder().decode(await readBytes(path, remedy, options)), String(path))
}

export interface WriteOptions {
  /** Readable by its owner alone. */
  secret?: boolean
  /** Without this, a file that exists is left as it is, and the write fails. */
  replace?: boolean
  /** The file gets its name only if this succeeds. */
  check?(draft: string): Promise<unknown>
}

export async function writeJsonFile(path: string, value: unknown, options: WriteOptions = {}): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: options.secret ? 0o700 : 0o777 })
  await writeWhole(path, [`${JSON.stringify(value, undefined, 2)}\n`], options)
}

/** Writes durably, and so that a reader or a crash sees the whole file or none of it. */
export async function writeWhole(
  path: string,
  contents: Iterable<string> | AsyncIterable<string | Buffer>,
  { secret, replace, check }: WriteOptions,
): Promise<void> {
  const draft = `${path}.${crypto.randomUUID()}.tmp`
  try {
    await pipeline(contents, createWriteStream(draft, { flags: 'wx', mode: secret ? 0o600 : 0o666, flush: true }))
    await check?.(draft)
    await (replace ? rename : link)(draft, path)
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
