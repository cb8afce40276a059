import { checkValue, encodeValue, quote, type Secret } from '@psephos/core/values'
import { signerFailed } from '../calls/errors.js'
import type { WaitOptions } from '../calls/types.js'
import { checkOptions, faithfully } from '../calls/values.js'
import type { Caller } from '../connection/caller.js'
import { PsephosError } from '../error.js'
import { openSecret, sealKey, sealSecret, type Opened } from './envelope.js'
import { keysOf, type Recipient } from './recipients.js'
import type { AnySigner, Decrypter, DecryptionKey } from './x25519.js'

export interface EncryptOptions extends WaitOptions {
  /** The only ones who can read it: a group stands for those in it now. Name yourself too, to read it back. */
  to: readonly Recipient[]
}

export interface DecryptOptions {
  /** A key that you had when the secret was made, if you have rotated it since. */
  key?: Decrypter<DecryptionKey>
}

export interface ShareOptions extends EncryptOptions, DecryptOptions {}

const ENCRYPT_OPTIONS = ['to', 'timeoutMs', 'signal']

export async function encrypt<T>(caller: Caller, value: T, options = {} as EncryptOptions): Promise<Secret<T>> {
  checkOptions(options, ENCRYPT_OPTIONS)
  faithfully('the secret', () => encodeValue(value))
  return sealSecret(caller.connection.network, value, await keysOf(caller, options))
}

async function open<T>(caller: Caller, secret: Secret<T>, options: DecryptOptions): Promise<Opened<T>> {
  faithfully('secret', () => checkValue({ type: 'secret', of: { type: 'unknown' } }, secret))
  const key = options.key ?? (caller.signer as AnySigner)
  if (!key.decryptionKey) throw new PsephosError('SIGNER_FAILED', 'this signer cannot decrypt: it has no decryptionKey')
  const own = await Promise.resolve(key.decryptionKey()).catch((cause: unknown) => Promise.reject(signerFailed(cause)))
  const opened = await openSecret(caller.connection.network, secret, own)
  if (opened) return opened
  const recipients = Object.keys(secret.recipients).slice(0, 10).map(quote).join(', ')
  const message = `this key does not open the secret, which names ${recipients}: have one of them share it or, after a rotation, pass the old { key }`
  throw new PsephosError('UNAUTHORIZED', message)
}

export async function decrypt<T>(caller: Caller, secret: Secret<T>, options: DecryptOptions): Promise<T> {
  checkOptions(options, ['key'])
  return (await open(caller, secret, options)).value
}

/** The ciphertext stays, so a contract can tell that it is still the same value. */
export async function share<T>(caller: Caller, secret: Secret<T>, options = {} as ShareOptions): Promise<Secret<T>> {
  checkOptions(options, [...ENCRYPT_OPTIONS, 'key'])
  const { key } = await open(caller, secret, options)
  const added = await sealKey(
    caller.connection.network,
    key,
    await keysOf(caller, options, Object.keys(secret.recipients)),
  )
  return { ...secret, recipients: { ...secret.recipients, ...added } }
}
