/** Keys that stay in an HSM or a smart card (docs/keys.md). */
import { hash } from 'node:crypto'
import { keyOf, randomBytes, type Hex, type Signer } from '@psephos/core'
import { FileError } from '../../files/json.js'
import type { Decrypter, KeyAgreement } from '../../secrets/x25519.js'
import { CKA, CKM, CKO, CKU, hasStatus, type Handle } from './library.js'
import { Session } from './session.js'
import { readKeyUri, type KeyUri } from './uri.js'

type PublicHalf = Required<Pick<Signer, 'algorithm' | 'publicKey'>>

const P256_OID = '06082a8648ce3d030107'
/** By the DER of the curve's object identifier, or of its name. */
const CURVES: Record<string, { algorithm: 'p256' | 'ed25519'; pointBytes: number }> = {
  [P256_OID]: { algorithm: 'p256', pointBytes: 65 },
  '06032b6570': { algorithm: 'ed25519', pointBytes: 32 },
  '130c656477617264733235353139': { algorithm: 'ed25519', pointBytes: 32 },
}
const SIGNATURE_ROOM_BYTES = 128
const SESSION_LOST = /SESSION_CLOSED|NOT_LOGGED_IN|HANDLE_INVALID|DEVICE_REMOVED|TOKEN_NOT_PRESENT/
/** `pkcs11js`'s tag for CK_ECDH1_DERIVE_PARAMS, and the standard's CKD_NULL and CKK_GENERIC_SECRET. */
const [ECDH_PARAMETERS, NO_KDF, GENERIC_SECRET] = [6, 1, 0x10]

function onlyOne(session: Session, found: Handle[], what: string): Handle {
  if (found.length === 1) return found[0]!
  if (found.length === 0) throw new FileError(`${session.token} has no ${what} that fits the URI`)
  throw new FileError(`${session.token} has several ${what}s that fit the URI: name one by object= or id=`)
}

function publicHalfOf(session: Session, object: Handle): PublicHalf {
  const curve = CURVES[session.read(object, CKA.EC_PARAMS).toString('hex')]
  if (!curve) throw new FileError(`the key in ${session.token} is neither P-256 nor Ed25519`)
  // Most devices wrap the point in an octet string.
  const publicKey = Uint8Array.from(session.read(object, CKA.EC_POINT).subarray(-curve.pointBytes))
  return { algorithm: curve.algorithm, publicKey }
}

function findPair(session: Session): PublicHalf & { key: Handle } {
  const key = onlyOne(session, session.find(CKO.PRIVATE_KEY, session.uri), 'private key')
  const [label, id] = [session.read(key, CKA.LABEL), session.read(key, CKA.ID)]
  const named = session.find(CKO.PUBLIC_KEY, { label, id: id.length > 0 ? id : undefined })
  const found = named.length === 0 && id.length > 0 ? session.find(CKO.PUBLIC_KEY, { id }) : named
  return { key, ...publicHalfOf(session, onlyOne(session, found, 'public key')) }
}

/** One operation at a time, on a session that is opened again when the device has ended it. */
class TokenKey {
  #open: { session: Session; pair: ReturnType<typeof findPair> } | undefined
  #queue: Promise<unknown> = Promise.resolve()
  readonly #uri: KeyUri

  constructor(uri: KeyUri) {
    this.#uri = uri
  }

  run<T>(operation: (session: Session, pair: ReturnType<typeof findPair>) => T | Promise<T>): Promise<T> {
    const attempt = async (): Promise<T> => {
      const session = this.#open?.session ?? new Session(this.#uri, 'use')
      try {
        return await operation(session, (this.#open ??= { session, pair: findPair(session) }).pair)
      } catch (error) {
        session.close()
        this.#open = undefined
        throw error
      }
    }
    const result = this.#queue.then(attempt).catch((error: unknown) => {
      if (hasStatus(error, SESSION_LOST)) return attempt()
      throw error
    })
    this.#queue = result.catch(() => {})
    return result
  }
}

function sign(session: Session, { algorithm, key }: ReturnType<typeof findPair>, bytes: Uint8Array): Promise<Buffer> {
  const { library, handle } = session
  const needsPinAgain = session.read(key, CKA.ALWAYS_AUTHENTICATE)[0] === 1
  const [mechanism, data] = algorithm === 'p256' ? [CKM.ECDSA, hash('sha256', bytes, 'buffer')] : [CKM.EDDSA, bytes]
  library.C_SignInit(handle, { mechanism }, key)
  if (needsPinAgain) session.logIn(CKU.CONTEXT_SPECIFIC)
  // In one buffer: while its thread works, the binding keeps only the output from being collected.
  const memory = Buffer.concat([data, Buffer.alloc(SIGNATURE_ROOM_BYTES)])
  return library.C_SignAsync(handle, memory.subarray(0, data.length), memory.subarray(data.length))
}

function deriveSecret(session: Session, key: Handle, point: Uint8Array): Uint8Array {
  const { library, handle } = session
  if (session.read(key, CKA.DERIVE)[0] !== 1) throw new Error(`the key in ${session.token} needs CKA_DERIVE to decrypt`)
  const parameter = { type: ECDH_PARAMETERS, kdf: NO_KDF, publicData: Buffer.from(point) }
  const secret = library.C_DeriveKey(handle, { mechanism: CKM.ECDH1_DERIVE, parameter }, key, [
    { type: CKA.CLASS, value: CKO.SECRET_KEY },
    { type: CKA.KEY_TYPE, value: GENERIC_SECRET },
    { type: CKA.VALUE_LEN, value: 32 },
    { type: CKA.TOKEN, value: false },
    { type: CKA.SENSITIVE, value: false },
    { type: CKA.EXTRACTABLE, value: true },
  ])
  try {
    return session.read(secret, CKA.VALUE)
  } finally {
    library.C_DestroyObject(handle, secret)
  }
}

function explain(error: unknown): never {
  throw error instanceof FileError ? error : new FileError(`the PKCS#11 token failed: ${(error as Error).message}`)
}

async function inSession<T>(uri: string, purpose: 'show' | 'make', use: (session: Session) => T): Promise<T> {
  const session = new Session(await readKeyUri(uri), purpose)
  try {
    return use(session)
  } finally {
    session.close()
  }
}

export async function loadTokenKey(uri: string): Promise<Decrypter<KeyAgreement>> {
  const token = new TokenKey(await readKeyUri(uri))
  const { algorithm, publicKey } = await token.run((_, pair) => pair).catch(explain)
  return {
    algorithm,
    publicKey,
    sign: (bytes) => token.run((session, pair) => sign(session, pair, bytes)),
    async decryptionKey() {
      if (algorithm !== 'p256') throw new Error('an Ed25519 key in a token cannot decrypt, as a P-256 one can')
      return { publicKey, deriveSecret: (point) => token.run((session, { key }) => deriveSecret(session, key, point)) }
    },
  }
}

/** Needs no PIN, unless the token hides its public keys. */
export function loadTokenPublicKey(uri: string): Promise<Hex> {
  return inSession(uri, 'show', (session) => {
    const hasPin = session.uri.pin !== undefined
    const named = () => onlyOne(session, session.find(CKO.PUBLIC_KEY, session.uri), 'public key')
    return keyOf(hasPin ? findPair(session) : publicHalfOf(session, named()))
  }).catch(explain)
}

/** Has the token make a P-256 key that can sign and decrypt, and never leave it. */
export function makeTokenKey(uri: string): Promise<Hex> {
  return inSession(uri, 'make', (session) => {
    const { label, id } = session.uri
    if (!label) throw new FileError('the PKCS#11 URI must name the new key, as in object=ann')
    const names = id ? [{ label }, { id }] : [{ label }]
    if ([CKO.PRIVATE_KEY, CKO.PUBLIC_KEY].some((kind) => names.some((name) => session.find(kind, name).length > 0))) {
      throw new FileError(`${session.token} already has a key of that name: choose another`)
    }
    const set = (value: boolean, ...types: number[]) => types.map((type) => ({ type, value }))
    const both = [
      { type: CKA.LABEL, value: label },
      { type: CKA.ID, value: id ?? Buffer.from(randomBytes(16)) },
      ...set(true, CKA.TOKEN),
    ]
    const curve = { type: CKA.EC_PARAMS, value: Buffer.from(P256_OID, 'hex') }
    session.library.C_GenerateKeyPair(
      session.handle,
      { mechanism: CKM.EC_KEY_PAIR_GEN },
      [...both, curve, ...set(true, CKA.VERIFY), ...set(false, CKA.PRIVATE)],
      [...both, ...set(true, CKA.PRIVATE, CKA.SENSITIVE, CKA.SIGN, CKA.DERIVE), ...set(false, CKA.EXTRACTABLE)],
    )
    return keyOf(findPair(session))
  }).catch(explain)
}
