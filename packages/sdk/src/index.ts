import { readFileSync } from 'node:fs'
import { connectBy, type ConnectOptions } from './connection/connect.js'
import { overLibp2p } from './connection/libp2p.js'
import { invalidArgument } from './error.js'
import { loadProfile } from './files/index.js'
import type { Ledger } from './ledger.js'
import { verifyReceipt as verify, type GenesisSource, type Proof, type VerifiedReceipt } from './receipts/proof.js'

export * from './shared.js'
export { loadProfile }
export { loadKey, saveKey } from './keys/index.js'

/** Connects to every member of a profile, or through a gateway. */
export async function connect(options: ConnectOptions): Promise<Ledger> {
  const given = options?.profile
  const profile = typeof given === 'string' || given instanceof URL ? await loadProfile(given) : given
  return connectBy({ ...options, profile }, overLibp2p)
}

/**
 * Checks a proof with no network, following every change of membership from the genesis.
 * @param genesis The genesis file (its path, or its contents), a profile, or just the genesis hash.
 * @throws PsephosError `INVALID_PROOF`; or if what it proves is that the calls had no effect, the error that they threw
 */
export function verifyReceipt(proof: Proof | string | Uint8Array, genesis: GenesisSource): VerifiedReceipt {
  const isPath = genesis instanceof URL || (typeof genesis === 'string' && !/^\s*(\{|[0-9a-f]{64}\s*$)/i.test(genesis))
  return verify(proof, isPath ? readGenesis(genesis) : genesis)
}

function readGenesis(path: string | URL): Uint8Array {
  try {
    return readFileSync(path)
  } catch (error) {
    throw invalidArgument('genesis', `cannot read it: ${(error as Error).message}`)
  }
}
