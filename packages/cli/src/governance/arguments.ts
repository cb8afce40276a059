/** Keys, names and addresses, as people type them. */
import type { Ledger } from '@psephos/sdk'
import { loadPublicKey } from '@psephos/sdk/keys'
import { Option } from 'commander'
import { UsageError, wholeNumber } from '../frame/command.js'

export const KEY_HELP = 'a public key, or a key file to read it from'

export async function publicKeyOf(text: string): Promise<string> {
  return /^[\da-f]{64}$/i.test(text) ? text.toLowerCase() : loadPublicKey(text)
}

export async function parseOfficer(text: string): Promise<{ name: string; key: string }> {
  const [, name, key] = /^([^=]+)=(.+)$/.exec(text) ?? []
  if (!name || !key) throw new UsageError(`--officer ${text}: write NAME=PUBLIC_KEY or NAME=KEY_FILE`)
  return { name, key: await publicKeyOf(key) }
}

/** `host:port` is what most people know an address as. */
export function toMultiaddr(text: string): string {
  const [, ip6, host, port] = /^(?:\[([\da-f:.]+)\]|([^/:]+)):(\d+)$/i.exec(text) ?? []
  if (!port) return text
  return `/${ip6 ? 'ip6' : /^[\d.]+$/.test(host!) ? 'ip4' : 'dns'}/${ip6 ?? host}/tcp/${port}`
}

/** A user of the signer's own member, given as `alice` or `alice@acme`. */
export async function ownUser(ledger: Ledger, typed: string): Promise<{ id: string; name: string }> {
  const { member } = await ledger.whoami()
  const [name = '', owner = member] = typed.toLowerCase().split(/@(.*)/s)
  if (owner === member) return { id: `${name}@${member}`, name }
  throw new UsageError(`${typed} is not a user of ${member}, whose key this is`, 'UNAUTHORIZED')
}

export function rolesOf(texts: readonly string[] = []): string[] {
  return texts.flatMap((text) => text.split(/[\s,;|]+/)).filter((role) => role !== '')
}

export function thresholdOption(): Option {
  return new Option('--threshold <count>', 'how many officers must agree from then on').argParser(wholeNumber(1, 100))
}
