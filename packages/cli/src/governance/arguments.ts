/** Keys, names and addresses, as people type them. */
import { compressed, USER_KEY } from '@psephos/core'
import type { Ledger, NewKey } from '@psephos/sdk'
import { isRequest } from '@psephos/sdk/governance'
import { loadKey, loadPublicKey } from '@psephos/sdk/keys'
import { Option } from 'commander'
import { UsageError, wholeNumber } from '../frame/command.js'
import { passphraseOf, type PassphraseOptions } from '../frame/passphrase.js'

export const KEY_HELP = 'what `psephos key request` printed, or a key file or PKCS#11 URI to sign that with'

export async function newKeyOf(text: string, options: PassphraseOptions): Promise<NewKey> {
  if (isRequest(text) || USER_KEY.test(compressed(text.toLowerCase()))) return text
  // A file that is missing or no key fails here, so what fails below is a key that this user cannot sign with.
  await loadPublicKey(text)
  return loadKey(text, { passphrase: await passphraseOf(options) }).catch((error: Error) => {
    error.message += '. Or have its holder run `psephos key request`, and give what that prints'
    throw error
  })
}

export function parseOfficers(texts: string[], options: PassphraseOptions): Promise<{ name: string; key: NewKey }[]> {
  return Promise.all(
    texts.map(async (text) => {
      const [, name, key] = /^([^=]+)=(.+)$/.exec(text) ?? []
      if (!name || !key) throw new UsageError(`--officer ${text}: write NAME=REQUEST or NAME=KEY_FILE`)
      return { name, key: await newKeyOf(key, options) }
    }),
  )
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

/** Roles or names, however they were separated. */
export function wordsOf(texts: readonly string[] = []): string[] {
  return texts.flatMap((text) => text.split(/[\s,;|]+/)).filter((word) => word !== '')
}

export const faultCount = wholeNumber(0, 100)

export function faultsOption(): Option {
  return new Option('--faults <f>', 'how many members may lie: under a third (default: by their number)').argParser(
    faultCount,
  )
}

export function homeOption(): Option {
  return new Option(
    '--may-be-home',
    "let it decide transactions that span both, and so be able to halt this shard's sealing",
  )
}

export function thresholdOption(): Option {
  return new Option('--threshold <count>', 'how many officers must agree from then on').argParser(wholeNumber(1, 100))
}
