import { sha256 } from '@noble/hashes/sha2.js'
import { bytesToHex } from '@noble/hashes/utils.js'

export interface Bid {
  auction: string
  amount: bigint
  /** Random, or the amount could be found by trying each. */
  salt: string
}

/** For the contract and its clients. It covers the bidder, so that no one can copy another's seal. */
export function sealOf(bidder: string, { auction, amount, salt }: Bid): string {
  return bytesToHex(sha256(new TextEncoder().encode(JSON.stringify([auction, bidder, `${amount}`, salt]))))
}
