import { decodeEnvelope, type Hex } from '@psephos/core'
import { sealedCodec, storedBlockCodec, type StoredBlock } from './block-rows.js'
import { failedChecksum, ifSound } from './checksums.js'
import { checkIdentity, formatOf, networkOf } from './identity.js'
import { KEYS } from './layout.js'

/**
 * A database as a host reads it, beside a replica or with none. Unlike `Archive` it remembers nothing, and needs no
 * block but the one that it is asked for. A damaged block is undefined, and other damage is thrown.
 */
export class StoredLedger {
  constructor(
    /** A row with its checksum. */
    readonly stored: (key: string) => string | undefined,
    private readonly damaged: (detail: string) => Error,
  ) {}

  /** Undefined if no ledger has been founded on it. */
  get format(): number | undefined {
    const identity = this.stored(KEYS.identity)
    return identity === undefined ? undefined : formatOf(identity)
  }

  /** Of a database that holds a ledger. */
  get network(): Hex {
    return networkOf(this.stored(KEYS.identity)!)
  }

  /** @throws WrongStorage if it is in another format, or another network's. */
  check(network: Hex): void {
    const identity = this.stored(KEYS.identity)
    if (identity !== undefined) checkIdentity(identity, network)
  }

  get sealedHeight(): number {
    const sealed = this.get(KEYS.sealed)
    return sealed === undefined ? 0 : decodeEnvelope(sealedCodec, sealed).height
  }

  get prunedHeight(): number {
    return Number(this.get(KEYS.pruned) ?? 0)
  }

  /** The height of its last block, or 0 if it has not ended. */
  epochEnd(epoch: number): number {
    return Number(this.get(KEYS.epochEnd(epoch)) ?? 0)
  }

  header(height: number): StoredBlock | undefined {
    const block = this.sound(KEYS.block(height))
    return block === undefined ? undefined : decodeEnvelope(storedBlockCodec, block)
  }

  encodedChunk(height: number, chunk: number): string | undefined {
    return this.sound(KEYS.chunk(height, chunk))
  }

  sound(key: string): string | undefined {
    return ifSound(key, this.stored(key))
  }

  get(key: string, stored = this.stored(key)): string | undefined {
    const value = ifSound(key, stored)
    if (value === undefined && stored !== undefined) throw this.damaged(failedChecksum(key))
    return value
  }
}
