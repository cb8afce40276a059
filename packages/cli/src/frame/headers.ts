import { readBytes } from '@psephos/sdk/files'
import { UsageError } from './command.js'

/** Lines of `Name: value`, as `curl -H @FILE` reads. They hold a credential, so they are never an argument. */
export async function readHeaders(file: string | undefined): Promise<Record<string, string> | undefined> {
  if (file === undefined) return undefined
  const text = new TextDecoder().decode(await readBytes(file, 'check --headers-file', { secret: true }))
  const headers = text.split('\n').flatMap((line, at) => {
    const [, name, value] = /^([\w.-]+)\s*:\s*([ -~]+)$/.exec(line.trim()) ?? []
    if (!name && line.trim()) throw new UsageError(`${file}, line ${at + 1}: expected "Name: value", in ASCII`)
    return name ? [[name, value!] as const] : []
  })
  return Object.fromEntries(headers)
}
