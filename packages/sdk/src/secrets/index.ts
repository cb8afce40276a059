import { isPasskey, type Hex } from '@psephos/core'
import { checkValue, encodeValue, quote, type Secret } from '@psephos/core/values'
import { signerFailed } from '../calls/errors.js'
import { query } from '../calls/query.js'
import type { WaitOptions } from '../calls/types.js'
import { checkOptions, encodeCall, faithfully } from '../calls/values.js'
import type { Caller } from '../connection/caller.js'
import { invalidArgument, PsephosError } from '../error.js'
import { openSecret, sealSecret } from './envelope.js'
import type { AnySigner, Decrypter, DecryptionKey } from './x25519.js'

export interface EncryptOptions extends WaitOptions {
  /** The ids of the only users who can read it. Name yourself too, if you want to read it back. */
  to: readonly string[]
}

export interface DecryptOptions {
  /** A key that you had when the secret was made, if you have rotated it since. */
  key?: Decrypter<DecryptionKey>
}

const MAX_RECIPIENTS = 256

export async function encrypt<T>(caller: Caller, value: T, options: EncryptOptions): Promise<Secret<T>> {
  const to = options?.to
  if (!Array.isArray(to) || to.length === 0 || to.length > MAX_RECIPIENTS) {
    throw invalidArgument('to', `expected the ids of 1 to ${MAX_RECIPIENTS} users, such as { to: ['bob@acme'] }`)
  }
  checkOptions(options, ['to', 'timeoutMs', 'signal'])
  faithfully('to', () => checkValue({ type: 'array', of: { type: 'user' } }, to))
  faithfully('the secret', () => encodeValue(value))
  const wait = caller.wait(options)
  const keyOf = async (id: string, index: number): Promise<[string, Hex]> => {
    const call = encodeCall({ contract: '_identity', method: 'user', args: { id } })
    const user = (await query(caller, call, wait)) as { key: Hex; encryptionKey?: Hex; revoked?: boolean } | undefined
    if (!user || user.revoked) throw invalidArgument(`to[${index}]`, `${quote(id)} is not enrolled`)
    const key = user.encryptionKey ?? user.key
    if (isPasskey(key)) throw invalidArgument(`to[${index}]`, `${quote(id)} has a passkey that cannot decrypt`)
    return [id, key]
  }
  return sealSecret(caller.connection.network, value, new Map(await Promise.all(to.map(keyOf))))
}

export async function decrypt<T>(caller: Caller, secret: Secret<T>, options: DecryptOptions): Promise<T> {
  checkOptions(options, ['key'])
  faithfully('secret', () => checkValue({ type: 'secret', of: { type: 'unknown' } }, secret))
  const key = options.key ?? (caller.signer as AnySigner)
  if (!key.decryptionKey) throw new PsephosError('SIGNER_FAILED', 'this signer cannot decrypt: it has no decryptionKey')
  const own = await Promise.resolve(key.decryptionKey()).catch((cause: unknown) => Promise.reject(signerFailed(cause)))
  const opened = await openSecret(caller.connection.network, secret, own)
  if (opened) return opened.value
  const recipients = Object.keys(secret.recipients).slice(0, 10).map(quote).join(', ')
  const message = `this key does not open the secret, which names ${recipients}; after a rotation, pass the old { key }`
  throw new PsephosError('UNAUTHORIZED', message)
}
