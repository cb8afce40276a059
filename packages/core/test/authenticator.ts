import { createHash } from 'node:crypto'
import { p256 } from '@noble/curves/nist.js'
import { packAssertion } from '@psephos/core/keys'

const sha256 = (data) => createHash('sha256').update(data).digest()

/** A P-256 key as a key service holds it. Its secret comes from its name. */
export function p256Key(name, format = 'der') {
  const secret = Uint8Array.from(sha256(name))
  return {
    algorithm: 'p256',
    publicKey: p256.getPublicKey(secret, false),
    sign: (bytes) => p256.sign(Uint8Array.from(bytes), secret, { format, lowS: false }),
    decryptionKey: async () => ({
      publicKey: p256.getPublicKey(secret),
      deriveSecret: (point) => p256.getSharedSecret(secret, point).slice(1),
    }),
  }
}

/** A passkey in software, which asserts whatever it is told to. */
export function softPasskey(name, rpId, { signsFor = rpId, flags = 0b101, ...client } = {}) {
  const secret = Uint8Array.from(sha256(name))
  function sign(bytes) {
    const challenge = sha256(bytes).toString('base64url')
    const fields = { type: 'webauthn.get', challenge, origin: `https://${rpId}`, crossOrigin: false, ...client }
    const clientData = Buffer.from(JSON.stringify(fields))
    const authenticatorData = Buffer.concat([sha256(signsFor), Buffer.of(flags, 0, 0, 0, 1)])
    const signature = p256.sign(Uint8Array.of(...authenticatorData, ...sha256(clientData)), secret)
    return packAssertion({ signature, authenticatorData, clientData })
  }
  return { algorithm: 'passkey', publicKey: p256.getPublicKey(secret), rpId, sign }
}
