/** Ed25519 on `node:crypto`, for want of libsodium. It must accept exactly the same signatures. */
import { createPrivateKey, createPublicKey, sign, verify as verifyEquation } from 'node:crypto'
import type { KeyPair } from './signer.js'

export { isStrongKey } from './portable.js'

const FIELD = 2n ** 255n - 19n
const ORDER_EIGHT_Y = 0x05fc536d880238b13933c6d305acdfd5f098eff289f4c345b027b2c28f95e826n
/** The y of each of the eight points of small order. */
const SMALL_ORDER = [0n, 1n, FIELD - 1n, ORDER_EIGHT_Y, FIELD - ORDER_EIGHT_Y]
const PKCS8_BEFORE_SEED = Buffer.from('302e020100300506032b657004220420', 'hex')

function isAcceptable(point: Uint8Array): boolean {
  const y = BigInt.asUintN(255, BigInt(`0x0${Buffer.from(point).reverse().toString('hex')}`))
  return point.length === 32 && y < FIELD && !SMALL_ORDER.includes(y)
}

/** OpenSSL checks S, and the equation with no cofactor. libsodium also refuses these encodings of A and R. */
export function verify(signature: Uint8Array, message: Uint8Array, publicKey: Uint8Array): boolean {
  if (!isAcceptable(publicKey) || !isAcceptable(signature.subarray(0, 32))) return false
  const key = { kty: 'OKP', crv: 'Ed25519', x: Buffer.from(publicKey).toString('base64url') }
  return verifyEquation(null, message, createPublicKey({ key, format: 'jwk' }), signature)
}

export function keyPair(seed: Uint8Array): KeyPair {
  const secret = createPrivateKey({ key: Buffer.concat([PKCS8_BEFORE_SEED, seed]), format: 'der', type: 'pkcs8' })
  return {
    publicKey: Uint8Array.from(Buffer.from(secret.export({ format: 'jwk' }).x!, 'base64url')),
    sign: (message) => sign(null, message, secret),
  }
}
