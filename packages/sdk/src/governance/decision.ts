import { compressed, keyOf, type Signer } from '@psephos/core'
import { hasCode } from '../error.js'
import type { Receipt } from '../receipts/receipt.js'

/** What came of asking for a change. If others must approve it, `id` is the proposal's. */
export type Decision<Result = undefined> =
  | { readonly state: 'enacted'; readonly id: string; readonly result: Result }
  | { readonly state: 'proposed'; readonly id: string }

/** For changes to the consortium, being parked is the usual course and no error. */
export async function decide<Result>(call: Promise<Receipt<Result>>): Promise<Decision<Result>> {
  try {
    const { id, result } = await call
    return { state: 'enacted', id, result }
  } catch (error) {
    if (hasCode(error, 'NEEDS_APPROVAL')) return { state: 'proposed', id: error.proposalId! }
    throw error
  }
}

/** A public key in hex, or anything that has one. */
export type PublicKey = string | Uint8Array | Pick<Signer, 'publicKey'>

export function hexOf(key: PublicKey): string {
  if (typeof key === 'string') return compressed(key.trim().toLowerCase())
  return keyOf(ArrayBuffer.isView(key) ? { publicKey: key } : key)
}
