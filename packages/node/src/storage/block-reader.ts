import { decodeEnvelope, type Watermark } from '@psephos/core'
import { failedChecksum, ifSound, KEYS, sealedCodec, storedBlockCodec, type StoredBlock } from '@psephos/protocol'
import type { ClassicLevel, Snapshot } from 'classic-level'
import { markDamaged } from '../damage/mark.js'
import { NodeError } from '../node-error.js'

/** Reads the ledger's rows beside a replica, or with none. */
export class BlockReader {
  constructor(
    private readonly db: ClassicLevel,
    private readonly snapshot?: Snapshot,
  ) {}

  /** With its checksum. */
  stored(key: string): string | undefined {
    return this.db.getSync(key, { snapshot: this.snapshot })
  }

  /** @throws DatabaseDamaged */
  get(key: string): string | undefined {
    const stored = this.stored(key)
    return stored && this.checked(key, stored)
  }

  /** @throws DatabaseDamaged */
  checked(key: string, stored: string): string {
    const value = ifSound(key, stored)
    if (value === undefined) throw markDamaged(this.db.location, failedChecksum(key))
    return value
  }

  /** The height that a row such as `KEYS.pruned` holds. */
  heightAt(key: string): number {
    return Number(this.get(key) ?? 0)
  }

  get sealed(): Pick<Watermark, 'height'> {
    const stored = this.get(KEYS.sealed)
    return stored === undefined ? { height: 0 } : decodeEnvelope(sealedCodec, stored)
  }

  /** Undefined if it is missing or damaged. */
  sound(key: string): string | undefined {
    return ifSound(key, this.stored(key))
  }

  block(height: number): StoredBlock {
    return decodeEnvelope(storedBlockCodec, this.sound(KEYS.block(height)) ?? damaged(height))
  }

  chunk(height: number, chunk: number): string {
    return this.sound(KEYS.chunk(height, chunk)) ?? damaged(height)
  }
}

function damaged(height: number): never {
  throw new NodeError('BLOCK_DAMAGED', `block ${height} on this node's disk is damaged: use another node, or a backup`)
}
