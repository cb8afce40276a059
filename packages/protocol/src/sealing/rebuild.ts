import { decodeEnvelope, hashGenesis, Verifier, type Genesis, type GenesisState } from '@psephos/core'
import { verifySignature } from '@psephos/core/keys'
import type { Disk, Logger } from '../host.js'
import { SealedState } from '../state/sealed-state.js'
import { Archive } from '../storage/archive.js'
import { chunkCodec, sealedCodec, storedBlockCodec } from '../storage/block-rows.js'
import { Damaged } from '../storage/checksums.js'
import { KEYS } from '../storage/layout.js'
import { openStorage } from '../storage/identity.js'
import { Storage } from '../storage/storage.js'

/** About how much of the blocks is folded between two writes. */
const BATCH_LENGTH = 4 * 1024 * 1024

/**
 * Makes the state and its history again on an empty disk, from the blocks of a damaged database.
 *
 * @param soundRow Reads the damaged database. It gives nothing for a row that fails its checksum.
 * @throws Damaged unless every block from the first is there.
 */
export async function rebuildLedger(
  disk: Disk,
  { genesis, state }: { genesis: Genesis; state: GenesisState },
  soundRow: (key: string) => string | undefined,
  log: Logger,
): Promise<Storage> {
  const storage = new Storage(disk, () => {})
  const sealed = new SealedState(storage)
  const verifier = new Verifier(hashGenesis(genesis), verifySignature)
  openStorage(storage, sealed, verifier.network, { genesis, genesisState: state })
  const archive = new Archive(storage, genesis, verifier, log)
  const latest = soundRow(KEYS.sealed)
  const last = latest === undefined ? archive.sealed : decodeEnvelope(sealedCodec, latest)

  let length = 0
  const needed = (key: string, height: number): string => {
    const row = soundRow(key)
    if (row === undefined) throw new Damaged(`block ${height} is damaged, or has been pruned`)
    length += row.length
    return row
  }
  for (let height = 1; height <= last.height; height++) {
    const block = decodeEnvelope(storedBlockCodec, needed(KEYS.block(height), height))
    const bundles = block.chunkStarts.flatMap((_, chunk) =>
      decodeEnvelope(chunkCodec, needed(KEYS.chunk(height, chunk), height)),
    )
    if (bundles.length === 0) throw new Damaged(`block ${height} has been pruned`)
    sealed.fold(height, bundles)
    archive.append(block, bundles)
    if (length < BATCH_LENGTH) continue
    length = 0
    await storage.written()
  }
  archive.advance(last, last.seal)
  await storage.written()
  return storage
}
