import { readdir } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { toPlainJson } from '@psephos/core'
import { connect, loadKey, loadProfile, PsephosError, type Ledger, type SessionOptions } from '@psephos/sdk'
import { Option, type Command } from 'commander'
import { UsageError, wholeNumber } from './command.js'
import { readHeaders } from './headers.js'
import { passphraseOf, passphraseOption, type PassphraseOptions } from './passphrase.js'

export interface ConnectionOptions extends PassphraseOptions {
  profile: string
  shard?: string
  as?: string
  key?: string
  gateway?: string
  headersFile?: string
  timeoutMs?: number
}

export function profileOption(): Option {
  return new Option('--profile <file>', "the network's profile").env('PSEPHOS_PROFILE').default('.psephos/profile.json')
}

export function shardOption(): Option {
  return new Option('--shard <name>', "a shard that is linked to the profile's own")
}

/** For the commands that a message suggests. */
export function sameShard({ shard }: Pick<ConnectionOptions, 'shard'>): string {
  return shard === undefined ? '' : ` --shard ${shard}`
}

export function connectionOptions(command: Command): Command {
  return command
    .addOption(profileOption())
    .addOption(shardOption())
    .option('--as <name>', 'sign with keys/<name>.key beside the profile, where `psephos dev` puts its keys')
    .addOption(new Option('--key <file>', 'sign with this key file, or PKCS#11 URI').env('PSEPHOS_KEY'))
    .addOption(passphraseOption())
    .option('--gateway <url>', "go through this node's HTTP gateway")
    .option('--headers-file <file>', "lines of 'Name: value', for a proxy in front of the gateway")
    .option('--timeout-ms <ms>', 'how long to keep trying', wholeNumber(1, 86_400_000))
}

async function keyFileOf({ profile, as, key }: ConnectionOptions, fallback: string | undefined): Promise<string> {
  if (as === undefined && key !== undefined) return key
  if (key !== undefined && key !== process.env.PSEPHOS_KEY) throw new UsageError('give --as or --key, not both')
  const folder = join(dirname(profile), 'keys')
  const files = await readdir(folder).catch(() => [])
  const names = files.filter((file) => file.endsWith('.key')).map((file) => file.slice(0, -'.key'.length))
  const name = as ?? fallback
  if (name !== undefined && names.includes(name)) return join(folder, `${name}.key`)
  const problem = as === undefined ? 'say who signs' : `${folder} has no key named ${as}`
  const choices = names.length > 0 ? `--as (one of ${names.slice(0, 20).join(', ')}) or ` : ''
  throw new UsageError(`${problem}: give ${choices}--key <file>`)
}

/** @param fallback The name for `--as` if no key is given. */
export async function openLedger(
  options: ConnectionOptions & { session?: SessionOptions },
  fallback?: string,
): Promise<Ledger> {
  const { gateway, timeoutMs, session } = options
  const profile = await loadProfile(options.profile)
  const signer = await loadKey(await keyFileOf(options, fallback), { passphrase: await passphraseOf(options) })
  const headers = await readHeaders(options.headersFile)
  const ledger = await connect({ profile, signer, session, gateway, headers, timeoutMs })
  if (options.shard === undefined) return ledger
  // A shard's ledger closes with the one that found it, and the command holds no other.
  const close = ledger.close.bind(ledger)
  try {
    return Object.assign(await ledger.shard(options.shard).ready(), { close })
  } catch (error) {
    await close()
    throw error
  }
}

/** Connects as the options say, for as long as `use` runs. */
export async function withLedger<T>(
  options: ConnectionOptions,
  use: (ledger: Ledger) => Promise<T>,
  fallback?: string,
): Promise<T> {
  const ledger = await openLedger(options, fallback)
  try {
    return await use(ledger)
  } catch (error) {
    if (!(error instanceof PsephosError) || error.data === undefined) throw error
    const data = toPlainJson(error.data)
    throw Object.assign(error, { data, message: `${error.message} ${JSON.stringify(data)}` })
  } finally {
    await ledger.close()
  }
}
