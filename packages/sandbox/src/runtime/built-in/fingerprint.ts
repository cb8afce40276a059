import { encodeValue, hashHex, type Hex } from '@psephos/core'
import type { Session } from '../calls/session.js'

/** A hash of the code deployed under a name, if any, and of the policies that govern it. */
export function fingerprintOf({ catalog, state }: Session, name: string): Hex {
  const record = catalog.find(name, state)?.record
  return hashHex(`governed-code ${encodeValue(record ? [record.code, record.policies] : [])}`)
}
