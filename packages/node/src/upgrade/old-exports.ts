import { toText } from '@psephos/core'

/** An audit export of version 1 never padded base64url. */
export function oldBytesToText(bytes: Uint8Array): string {
  return toText(bytes, 'base64url')
}
