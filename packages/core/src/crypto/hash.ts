import { sha256 } from '#primitives'

/** 32 bytes as 64 lower-case hex digits: public keys, and the hashes that people see and type. */
export type Hex = string
/** A SHA-256 hash as 43 characters of base64url, for the many hashes that only programs handle. */
export type Hash = string

/** Every caller starts `input` with a tag of its own, so that no hash can stand in for another kind. */
export function hash(input: string): Hash {
  return sha256(input, 'base64url')
}

export function hashHex(input: string): Hex {
  return sha256(input, 'hex')
}
