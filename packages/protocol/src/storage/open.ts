import { codec, decode, encode, hashGenesisState, type Genesis, type GenesisState, type Hex } from '@psephos/core'
import type { SealedState } from '../state/sealed-state.js'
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
  sealed: SealedState,
  network: Hex,
  { genesis, genesisState }: { genesis: Genesis; genesisState?: GenesisState | (() => GenesisState) },
): void {
  const stored = storage.get(KEYS.identity)
  if (stored !== undefined) return checkIdentity(stored, network)
  const state = typeof genesisState === 'function' ? genesisState() : genesisState
  if (!state || hashGenesisState(state) !== genesis.state) {
    throw new WrongStorage('the genesis state is missing, or is not the one that the genesis names')
  }
  sealed.found(state)
  storage.set(...identityRow(network))
}

export function identityRow(network: Hex): [key: string, value: string] {
  return [KEYS.identity, encode(identityCodec, [STORAGE_FORMAT, network])]
}

/** @throws WrongStorage */
export function checkIdentity(stored: string, network: Hex): void {
  const [format, owner] = decode(identityCodec, stored)
  if (format !== STORAGE_FORMAT) {
    throw new WrongStorage(`the data is in format ${format}, and this release reads format ${STORAGE_FORMAT}`)
  }
  if (owner !== network) throw new WrongStorage(`the data belongs to network ${owner}, not ${network}`)
}
