import { readFileSync } from 'node:fs'
import { connectBy, type ConnectOptions } from './connection/connect.js'
import { overLibp2p } from './connection/libp2p.js'
import { invalidArgument } from './error.js'
import { loadProfile } from './files/index.js'
import type { Ledger } from './ledger.js'
import { verifyReceipt as verify, type GenesisSource, type Proof, type VerifiedReceipt } from './receipts/proof.js'

export * from './shared.js'
export { loadProfile }
export { requestEnrolment } from './governance/enrolment.js'
export { loadKey, saveKey } from './keys/index.js'
export { parseKey } from './keys/key-format.js'

/** Connects to every member of a profile, or through a gateway. */
export async function connect(options: ConnectOptions): Promise<Ledger> {
  const given = options?.profile
  const profile = typeof given === 'string' || given instanceof URL ? await loadProfile(given) : given
  return connectBy({ ...options, profile }, overLibp2p)
}

/**
 * Checks a proof with no network, following every change of membership from the genesis.
 * @param genesis The genesis file (its path, or its contents), a profile, or just the genesis hash. For a spanning
 * transaction, a list of those: a part whose genesis is not given stays hidden.
 * @throws PsephosError `INVALID_PROOF`; or if what it proves is that the calls had no effect, the error that they threw
 */
export function verifyReceipt(
  proof: Proof | string | Uint8Array,
  genesis: GenesisSource | readonly GenesisSource[],
): VerifiedReceipt {
  return verify(proof, [genesis].flat().map(readGenesis))
}

function readGenesis(source: GenesisSource): GenesisSource {
  const isPath = source instanceof URL || (typeof source === 'string' && !/^\s*(\{|[0-9a-f]{64}\s*$)/i.test(source))
  try {
    return isPath ? readFileSync(source) : source
  } catch (error) {
    throw invalidArgument('genesis', `cannot read it: ${(error as Error).message}`)
  }
}
