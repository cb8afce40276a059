import { hash } from 'node:crypto'

/** Core's primitives for the bundle: real SHA-256, and no Ed25519, for which `Keys` stands in. */

export function sha256(input: string, encoding: 'hex' | 'base64url'): string {
  return hash('sha256', input, encoding)
}

export function toBytes(text: string, encoding: 'utf8' | 'hex' | 'base64url'): Uint8Array {
  return Buffer.from(text, encoding)
}

export function toText(bytes: Uint8Array, encoding: 'hex' | 'base64url'): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString(encoding)
}

function unavailable(): never {
  throw new Error('the simulator has no Ed25519')
}

export { unavailable as keyPair, unavailable as verify }
