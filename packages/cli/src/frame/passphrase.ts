import { readBytes } from '@psephos/sdk/files'
import { Option } from 'commander'

export interface PassphraseOptions {
  passphraseFile?: string
}

/** A passphrase is never an argument, which other users of the machine could see. */
export function passphraseOption(): Option {
  return new Option('--passphrase-file <file>', "a file that holds the key's passphrase (or set PSEPHOS_PASSPHRASE)")
}

export async function passphraseOf({ passphraseFile }: PassphraseOptions): Promise<string | undefined> {
  if (passphraseFile === undefined) return process.env.PSEPHOS_PASSPHRASE
  const bytes = await readBytes(passphraseFile, 'check --passphrase-file', { secret: true })
  return new TextDecoder('utf-8', { fatal: true }).decode(bytes).replace(/\r?\n$/, '')
}
