/** RFC 7512's URIs. No message here quotes one: any part of it may be a PIN that was typed without escapes. */
import { existsSync } from 'node:fs'
import { isAbsolute } from 'node:path'
import { readBytes } from '../../files/disk.js'
import { FileError } from '../../files/json.js'

const TOKEN_ATTRIBUTES = [
  'token',
  'manufacturer',
  'serial',
  'model',
  'slot-id',
  'slot-description',
  'slot-manufacturer',
  'library-manufacturer',
  'library-description',
  'library-version',
] as const
export type TokenAttributes = Partial<Record<(typeof TOKEN_ATTRIBUTES)[number], string>>

const PATH = [...TOKEN_ATTRIBUTES, 'object', 'id', 'type']
const QUERY = ['module-path', 'module-name', 'pin-source', 'pin-value']

export interface KeyUri {
  modulePath: string
  token: TokenAttributes
  label: Buffer | undefined
  id: Buffer | undefined
  pin: string | undefined
}

export function isKeyUri(path: string | URL): boolean {
  return /^\s*pkcs11:/i.test(String(path))
}

function problem(what: string): FileError {
  return new FileError(`the PKCS#11 URI ${what}`)
}

function attributesOf(text: string, separator: string, known: readonly string[], part: string): Map<string, Buffer> {
  const attributes = new Map<string, Buffer>()
  for (const pair of text.split(separator).filter((pair) => pair.trim() !== '')) {
    const [, typed = '', value = ''] = /^([^=]*)=(.*)$/s.exec(pair) ?? []
    const name = typed.trim().toLowerCase()
    if (!known.includes(name)) {
      throw problem(`may have only these ${part}, with "${separator}" between them: ${known.join(', ')}`)
    }
    if (attributes.has(name)) throw problem(`gives ${name} twice`)
    if (/%(?![\da-f]{2})/i.test(value)) throw problem(`has a bare % in ${name}: write it as %25`)
    const pieces = value.split(/%([\da-f]{2})/i).map((piece, at) => Buffer.from(piece, at % 2 ? 'hex' : 'utf8'))
    attributes.set(name, Buffer.concat(pieces))
  }
  return attributes
}

async function pinOf(query: Map<string, Buffer>): Promise<string | undefined> {
  const [value, source] = [query.get('pin-value')?.toString(), query.get('pin-source')?.toString()]
  if (source === undefined) return value ?? (process.env.PSEPHOS_PIN || undefined)
  if (value !== undefined) throw problem('has both pin-source and pin-value: give one')
  const file = source.replace(/^file:(\/\/(?=\/))?/i, '')
  if (!existsSync(file)) throw problem('has a pin-source that cannot be found: give the path of a file with the PIN')
  const bytes = await readBytes(file, 'check pin-source', { secret: true })
  return new TextDecoder().decode(bytes).replace(/\r?\n$/, '')
}

/** @throws FileError */
export async function readKeyUri(uri: string): Promise<KeyUri> {
  const [before = '', after = ''] = uri
    .trim()
    .slice('pkcs11:'.length)
    .split(/\?(.*)/s)
  const path = attributesOf(before, ';', PATH, 'before its "?"')
  const query = attributesOf(after, '&', QUERY, 'after its "?"')
  const modulePath = query.get('module-path')?.toString()
  if (modulePath === undefined || !isAbsolute(modulePath)) {
    throw problem("needs the absolute path of the device's library, as in ?module-path=/usr/lib/softhsm/libsofthsm2.so")
  }
  if (!['private', 'public', undefined].includes(path.get('type')?.toString())) throw problem('must name a key pair')
  const named = TOKEN_ATTRIBUTES.flatMap((name) => (path.has(name) ? [[name, path.get(name)!.toString()]] : []))
  const token = Object.fromEntries(named) as TokenAttributes
  return { modulePath, token, label: path.get('object'), id: path.get('id'), pin: await pinOf(query) }
}
