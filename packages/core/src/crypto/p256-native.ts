import { createPublicKey, verify, type KeyObject } from 'node:crypto'
import { Recent } from '../recent.js'

/** ECDSA on Node. `p256-portable.ts` has the same exports, and must accept exactly the same. Points are compressed. */

const SPKI_PREFIX = Buffer.from('3039301306072a8648ce3d020106082a8648ce3d030107032200', 'hex')
const REMEMBERED_KEYS = 1024

/** Opening a key costs more than checking a signature. */
const opened = new Recent<string, KeyObject>(REMEMBERED_KEYS)

function open(point: Uint8Array): KeyObject | undefined {
  const spki = Buffer.concat([SPKI_PREFIX, point])
  const name = spki.toString('latin1')
  try {
    let key = opened.get(name)
    if (!key) opened.set(name, (key = createPublicKey({ key: spki, format: 'der', type: 'spki' })))
    return key
  } catch {
    return undefined
  }
}

export function isPoint(point: Uint8Array): boolean {
  return open(point) !== undefined
}

/** With SHA-256, on a signature of 64 bytes. */
export function verifyEcdsa(signature: Uint8Array, message: Uint8Array, point: Uint8Array): boolean {
  const key = open(point)
  return key !== undefined && verify('sha256', message, { key, dsaEncoding: 'ieee-p1363' }, signature)
}
