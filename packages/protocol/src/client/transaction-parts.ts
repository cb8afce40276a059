import {
  hashIdempotencyKey,
  hashPart,
  mayGrant,
  partSaltOf,
  toText,
  type Hex,
  type Intent,
  type Part,
  type Span,
} from '@psephos/core'
import type { BundledPart } from './bundled.js'
import type { ClientContext } from './context.js'
import type { PartRequest, TransactRequest } from './transact.js'

export interface ShardCalls extends PartRequest {
  shard: ClientContext
}

/** One part of a transaction, as its driver holds it. */
export interface OwnPart extends BundledPart<ClientContext> {
  /** Who speaks for it: the driver as the caller itself, a grant, or the caller's signature. */
  readonly voice: 'driver' | 'grant' | 'caller'
}

/** The intent for each shard, home first. None is signed yet. */
export function partsOf(all: readonly ShardCalls[], request: TransactRequest): OwnPart[] {
  const { signer, session, idempotencyKey, timeoutMs } = request
  const { time, signing, genesis } = all[0]!.shard
  const caller = signing.keyOf(signer)
  const nowUs = time.nowUs()
  const idempotency = idempotencyKey === undefined ? null : hashIdempotencyKey(idempotencyKey)
  const parts = all.map(({ shard, calls }): OwnPart => {
    const intent: Intent = {
      caller,
      driver: shard.key,
      nonce: toText(shard.random(16), 'base64url'),
      idempotency,
      // Early enough for a correction of the members' time, and as a rule still above their seal.
      earliestUs: Math.max(0, nowUs - (genesis.timing.graceMs * 1000) / 4),
      deadlineUs: nowUs + Math.ceil(timeoutMs * 1000),
      calls,
    }
    const voice = caller === shard.key ? 'driver' : session && mayGrant(session.contracts, calls) ? 'grant' : 'caller'
    return { shard, intent, byCaller: null, voice }
  })
  if (all.length > 1) join(parts, all)
  return parts
}

/** Tells each part of the others, and each shard's verifier of the others' committees. */
function join(parts: readonly OwnPart[], all: readonly ShardCalls[]): void {
  const seen = parts.map(({ shard, intent }, at): Part => {
    const [salt, calls] = [partSaltOf(intent), intent.calls]
    return all[at]!.isDisclosed
      ? { type: 'shown', shard: networkOf(shard), salt, calls }
      : { type: 'hidden', shard: networkOf(shard), hash: hashPart(salt, calls) }
  })
  parts.forEach(({ shard, intent }, at) => {
    intent.parts = seen.with(at, { type: 'own', isDisclosed: all[at]!.isDisclosed === true })
    for (const { shard: other } of parts) if (other !== shard) shard.verifier.shards.set(networkOf(other), other.epochs)
  })
}

export function networkOf({ verifier }: ClientContext): Hex {
  return verifier.network
}

export function spanAcross(shards: readonly ClientContext[]): Span {
  return shards.map((shard) => {
    const { epoch, hash } = shard.epochs.current
    return { network: networkOf(shard), epoch, committee: hash }
  })
}

/** Whether an earlier transaction asked for the same of that part's shard, with the same others. */
export function isSameRequest(a: Intent, b: Intent): boolean {
  const guestsOf = ({ parts = [] }: Intent): string =>
    parts
      .flatMap((part) => (part.type === 'own' ? [] : part.shard))
      .sort()
      .join()
  return (
    guestsOf(a) === guestsOf(b) &&
    a.calls.length === b.calls.length &&
    a.calls.every(({ contract, method, args }, at) => {
      const other = b.calls[at]!
      return contract === other.contract && method === other.method && args === other.args
    })
  )
}
