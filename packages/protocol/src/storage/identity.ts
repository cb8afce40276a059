import {
  codec,
  decode,
  encode,
  hashGenesisState,
  Malformed,
  type Genesis,
  type GenesisState,
  type Hex,
} from '@psephos/core'
import { Damaged } from './checksums.js'
import { KEYS, STORAGE_FORMAT } from './layout.js'
import type { Storage } from './storage.js'

const identityCodec = codec.tuple(codec.integer, codec.hex32)

/** The disk holds something that this replica must not touch. */
export class WrongStorage extends Error {}

/**
 * Checks that the disk is this network's and in this release's format, or founds the ledger on an empty one.
 * @throws WrongStorage
 */
export function openStorage(
  storage: Storage,
  sealed: { found(state: GenesisState): void },
  network: Hex,
  { genesis, genesisState }: { genesis: Genesis; genesisState?: GenesisState | (() => GenesisState) },
): void {
  const stored = storage.unchecked(KEYS.identity)
  if (stored !== undefined) return checkIdentity(stored, network)
  if (storage.unchecked(KEYS.tally) !== undefined) storage.refuse(`the row ${KEYS.identity} is missing`)
  const state = typeof genesisState === 'function' ? genesisState() : genesisState
  if (!state || hashGenesisState(state) !== genesis.state) {
    throw new WrongStorage('the genesis state is missing, or is not the one that the genesis names')
  }
  sealed.found(state)
  storage.setUnchecked(...identityRow(network))
}

export function identityRow(network: Hex): [key: string, value: string] {
  return [KEYS.identity, encode(identityCodec, [STORAGE_FORMAT, network])]
}

function decodeIdentity(stored: string): readonly [format: number, network: Hex] {
  try {
    return decode(identityCodec, stored)
  } catch (error) {
    throw error instanceof Malformed ? new Damaged(`the row ${KEYS.identity} cannot be read`) : error
  }
}

/** @throws Damaged */
export function formatOf(identity: string): number {
  return decodeIdentity(identity)[0]
}

export function networkOf(identity: string): Hex {
  return decodeIdentity(identity)[1]
}

/** @throws WrongStorage */
export function checkIdentity(stored: string, network: Hex): void {
  const [format, owner] = decodeIdentity(stored)
  if (format !== STORAGE_FORMAT) {
    throw new WrongStorage(`the data is in format ${format}, and this release reads format ${STORAGE_FORMAT}`)
  }
  if (owner !== network) throw new WrongStorage(`the data belongs to network ${owner}, not ${network}`)
}
