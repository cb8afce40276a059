import { randomBytes } from 'node:crypto'
import { existsSync } from 'node:fs'
import { mkdir } from 'node:fs/promises'
import { join } from 'node:path'
import { FileError, readBytes, writeWhole } from '@psephos/sdk/files'

/** What RFC 6750 lets a header carry, and too long to guess. */
const TOKEN = /^[\w.~+/-]{32,1000}=*$/

export const newToken = (): string => randomBytes(32).toString('hex')

/** The token in a user's file, which is made if it is missing. */
export async function keptToken(folder: string, user: string): Promise<string> {
  const file = join(folder, `${user}.token`)
  if (!existsSync(file)) {
    await mkdir(folder, { recursive: true, mode: 0o700 })
    await writeWhole(file, [newToken()], { secret: true })
  }
  const token = new TextDecoder().decode(await readBytes(file, 'start again', { secret: true })).trim()
  if (TOKEN.test(token)) return token
  throw new FileError(`${file} must hold 32 to 1,000 characters of hex or base64: remove it to have a token made`)
}
