import {
  attemptCodec,
  certificateCodec,
  codec,
  decodeEnvelope,
  encodeEnvelope,
  equivocationCodec,
  intentLength,
  userKeyCodec,
  type Equivocation,
  type Hex,
  type Infer,
} from '@psephos/core'
import { KEYS } from './layout.js'
import { prefixRange, restsOfKeys, type Storage } from './storage.js'

const KEPT_REJECTIONS = 10_000
/** A larger rejection is kept without its attempt, so the journal is bounded in bytes too. */
const KEPT_ARGUMENTS_LENGTH = 16 * 1024

const rejectionCodec = codec.record({
  sequence: codec.integer,
  id: codec.hex32,
  caller: userKeyCodec,
  deadlineUs: codec.integer,
  attempt: codec.nullable(attemptCodec),
  certificate: certificateCodec,
})
/** An attempt of one intent that aborted with votes against it by policy. */
export type Rejection = Infer<typeof rejectionCodec>

/** What a node keeps outside the ledger: recent rejections, and one proof of misbehaviour for each member. */
export class Evidence {
  constructor(private readonly storage: Storage) {}

  /** How many there have been. The last `KEPT_REJECTIONS` are kept. */
  get rejectionCount(): number {
    return Number(this.storage.get(KEYS.rejectionCount) ?? 0)
  }

  rejectionOf(id: Hex): Rejection | undefined {
    const stored = this.storage.get(KEYS.rejection(id))
    return stored === undefined ? undefined : decodeEnvelope(rejectionCodec, stored)
  }

  rejectionIdsStarting(digits: string, limit: number): Promise<Hex[]> {
    return restsOfKeys(this.storage, KEYS.rejection(''), digits, limit)
  }

  rejectionAt(sequence: number): Rejection | undefined {
    const id = this.storage.get(KEYS.rejectionSlot(sequence))
    return id === undefined ? undefined : this.rejectionOf(id)
  }

  keepRejection(id: Hex, attempt: NonNullable<Rejection['attempt']>, certificate: Rejection['certificate']): void {
    const sequence = this.rejectionOf(id)?.sequence ?? this.#newSlot(id)
    const { intent } = attempt.intents[0]!
    const { caller, deadlineUs } = intent
    const kept = intentLength(intent) <= KEPT_ARGUMENTS_LENGTH ? attempt : null
    const rejection = { sequence, id, caller, deadlineUs, attempt: kept, certificate }
    this.storage.set(KEYS.rejection(id), encodeEnvelope(rejectionCodec, rejection))
  }

  /** Whether it is the first against that member. */
  keepEquivocation(proof: Equivocation): boolean {
    const key = KEYS.equivocation(proof.first.signature.signer)
    if (this.storage.get(key) !== undefined) return false
    this.storage.set(key, encodeEnvelope(equivocationCodec, proof))
    return true
  }

  equivocations(done: (proofs: Equivocation[]) => void): void {
    this.storage.scan(prefixRange(KEYS.equivocationPrefix), (rows) =>
      done(rows.map(([, stored]) => decodeEnvelope(equivocationCodec, stored))),
    )
  }

  #newSlot(id: Hex): number {
    const sequence = this.rejectionCount
    this.storage.set(KEYS.rejectionCount, String(sequence + 1))
    this.storage.set(KEYS.rejectionSlot(sequence), id)
    if (sequence >= KEPT_REJECTIONS) {
      const oldest = KEYS.rejectionSlot(sequence - KEPT_REJECTIONS)
      this.storage.set(KEYS.rejection(this.storage.get(oldest)!), undefined)
      this.storage.set(oldest, undefined)
    }
    return sequence
  }
}
