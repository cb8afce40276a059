/** WebAuthn's side of `passkeySigner` (docs/keys.md). It is loaded on first use. */
import { p256 } from '@noble/curves/nist.js'
import { keyOf, keyPairFromSeed, randomBytes, toBytes, toText, USER_KEY, type Hex } from '@psephos/core'
import { assertedBytes, packAssertion } from '@psephos/core/keys'
import { checkOptions } from '../calls/values.js'
import { invalidArgument, PsephosError } from '../error.js'
import { decryptionKeyOf, type Decrypter } from '../secrets/x25519.js'
import { plainForms } from './p256.js'

export interface PasskeyOptions {
  /** What this browser remembers it under. */
  name?: string
  /** What its owner's list of passkeys shows for a new one: by default, `name`. */
  label?: string
  /** The site that it belongs to: by default the page's host, or else a domain above that. */
  rpId?: string
  /** With false, and none remembered, its owner picks a passkey that they have, and none is made. */
  create?: boolean
  /** With false, the one that is remembered is passed over, and replaced in this browser's memory. */
  remembered?: boolean
}

/** All of it is public. */
interface Known {
  version: 1
  id: Hex
  publicKey: Hex
  /** Null if the passkey can derive none, and absent until that is known. */
  encryptionKey?: Hex | null
}

const ES256 = -7
/** With it the passkey derives the seed of the key that its secrets are sealed to. */
const WITH_SEED = { prf: { eval: { first: new TextEncoder().encode('psephos secrets 1') } } }

const bytesOf = (hex: Hex): Uint8Array<ArrayBuffer> => Uint8Array.from(toBytes(hex, 'hex'))
const hexOf = (buffer: ArrayBuffer): Hex => toText(new Uint8Array(buffer), 'hex')
const challenge = (): Uint8Array<ArrayBuffer> => Uint8Array.from(randomBytes(32))

/** A page may have one prompt open at a time. */
let prompts: Promise<unknown> = Promise.resolve()

function prompt(ask: () => Promise<Credential | null>): Promise<PublicKeyCredential> {
  const answer = prompts.then(ask).catch((cause: Error) => {
    const why = cause.name === 'NotAllowedError' ? 'its owner declined, or has none for this site' : cause.message
    throw new PsephosError('SIGNER_FAILED', `no passkey answered: ${why}`, { cause })
  })
  prompts = answer.catch(() => {})
  return answer as Promise<PublicKeyCredential>
}

function assert(rpId: string, id: Hex | undefined, asked: Partial<PublicKeyCredentialRequestOptions>) {
  const allowCredentials = id ? [{ type: 'public-key' as const, id: bytesOf(id) }] : []
  const publicKey = { rpId, allowCredentials, userVerification: 'required', challenge: challenge(), ...asked } as const
  return prompt(() => navigator.credentials.get({ publicKey }))
}

function assertionOf(credential: PublicKeyCredential): Parameters<typeof packAssertion>[0] {
  const { signature, authenticatorData, clientDataJSON } = credential.response as AuthenticatorAssertionResponse
  return {
    signature: plainForms(new Uint8Array(signature)).at(-1) ?? new Uint8Array(64),
    authenticatorData: new Uint8Array(authenticatorData),
    clientData: new Uint8Array(clientDataJSON),
  }
}

function seedOf(credential: PublicKeyCredential): Uint8Array | undefined {
  const seed = credential.getClientExtensionResults().prf?.results?.first
  return seed && new Uint8Array(seed as ArrayBuffer)
}

function encryptionKeyOf(credential: PublicKeyCredential): Hex | null {
  const seed = seedOf(credential)
  return seed ? keyOf(keyPairFromSeed(seed)) : null
}

async function createPasskey(rpId: string, name: string): Promise<Known> {
  const publicKey: PublicKeyCredentialCreationOptions = {
    rp: { id: rpId, name: rpId },
    // A new handle each time: with an old one, the authenticator would overwrite that passkey.
    user: { id: challenge(), name, displayName: name },
    challenge: challenge(),
    pubKeyCredParams: [{ type: 'public-key', alg: ES256 }],
    authenticatorSelection: { residentKey: 'required', userVerification: 'required' },
    extensions: WITH_SEED,
  }
  const made = await prompt(() => navigator.credentials.create({ publicKey }))
  const info = (made.response as AuthenticatorAttestationResponse).getPublicKey()!
  // Security keys say that they can derive a seed, but do so only when they sign.
  const isLater = made.getClientExtensionResults().prf?.enabled && !seedOf(made)
  return {
    version: 1,
    id: hexOf(made.rawId),
    publicKey: keyOf({ publicKey: new Uint8Array(info) }),
    encryptionKey: isLater ? undefined : encryptionKeyOf(made),
  }
}

/** The two keys that an assertion's signature fits. */
function candidatesOf(credential: PublicKeyCredential): Hex[] {
  const assertion = assertionOf(credential)
  const recover = (bit: number) =>
    p256.recoverPublicKey(Uint8Array.of(bit, ...assertion.signature), assertedBytes(assertion))
  return [0, 1].map((bit) => toText(recover(bit), 'hex'))
}

/** A passkey tells its public key only when it is made. Later, two of its signatures show it. */
async function pickPasskey(rpId: string, last: Known | undefined): Promise<Known> {
  const picked = await assert(rpId, undefined, { extensions: WITH_SEED })
  const id = hexOf(picked.rawId)
  const others = last?.id === id ? [last.publicKey] : candidatesOf(await assert(rpId, id, {}))
  const publicKey = candidatesOf(picked).find((key) => others.includes(key))
  if (!publicKey) throw new PsephosError('SIGNER_FAILED', 'that passkey has no P-256 key')
  return { version: 1, id, publicKey, encryptionKey: encryptionKeyOf(picked) }
}

function checkSite(rpId: string): void {
  if (typeof PublicKeyCredential === 'undefined') {
    throw new PsephosError('SIGNER_FAILED', 'passkeySigner needs a page served over HTTPS or from localhost')
  }
  if (/^[\d.]+$|:/.test(rpId)) {
    throw new PsephosError('SIGNER_FAILED', `passkeys need a host's name, such as localhost, in place of ${rpId}`)
  }
  if (!USER_KEY.test(`02${'0'.repeat(64)}@${rpId}`) || !`.${location.hostname}`.endsWith(`.${rpId}`)) {
    throw invalidArgument('rpId', `expected ${location.hostname} or a domain above it, of up to 128 characters`)
  }
}

export async function openPasskey(options: PasskeyOptions): Promise<Decrypter> {
  checkOptions(options, ['name', 'label', 'rpId', 'create', 'remembered'])
  const { name = 'Psephos', rpId = globalThis.location?.hostname, create = true, remembered = true } = options
  checkSite(rpId)
  const slot = `psephos passkey ${rpId} ${name}`
  // Two calls or two tabs at once must not make two passkeys.
  const known = await navigator.locks.request(slot, async () => {
    const last = (JSON.parse(localStorage.getItem(slot)!) ?? undefined) as Known | undefined
    const known =
      (remembered && last) || (await (create ? createPasskey(rpId, options.label ?? name) : pickPasskey(rpId, last)))
    localStorage.setItem(slot, JSON.stringify(known))
    if (known.encryptionKey !== undefined) return known
    known.encryptionKey = encryptionKeyOf(await assert(rpId, known.id, { extensions: WITH_SEED }))
    localStorage.setItem(slot, JSON.stringify(known))
    return known
  })

  async function deriveKey(): Promise<CryptoKeyPair> {
    const seed = seedOf(await assert(rpId, known.id, { extensions: WITH_SEED }))
    if (!seed) throw new Error("this passkey or browser lacks WebAuthn's PRF extension, and so cannot decrypt")
    return decryptionKeyOf(seed, keyPairFromSeed(seed).publicKey).finally(() => seed.fill(0))
  }
  let derived: Promise<CryptoKeyPair> | undefined
  return {
    algorithm: 'passkey',
    publicKey: bytesOf(known.publicKey),
    rpId,
    encryptionKey: known.encryptionKey ? bytesOf(known.encryptionKey) : undefined,
    async sign(bytes) {
      const challenge = await crypto.subtle.digest('SHA-256', bytes as BufferSource)
      return packAssertion(assertionOf(await assert(rpId, known.id, { challenge })))
    },
    decryptionKey: () =>
      (derived ??= deriveKey().catch((error: unknown) => ((derived = undefined), Promise.reject(error)))),
  }
}
