import { hash, type Hash, type Hex } from '../crypto/hash.js'
import { matching } from '../encoding/codec.js'
import { LIMITS } from '../limits.js'

/**
 * An attempt's timestamp in 16 digits, its hash, and its span if it has one. So ids sort in the order that attempts
 * serialize in, and any statement about an attempt carries its time and its shards.
 */
export type AttemptId = string

/** The shards that an attempt has parts in, home first: each one's genesis hash, epoch and committee's hash. */
export type Span = readonly { readonly network: Hex; readonly epoch: number; readonly committee: Hash }[]

const LOCAL_ID_LENGTH = 59

export const attemptIdCodec = matching(
  'an attempt id',
  new RegExp(`^[0-8]\\d{15}[\\w-]{43}(?:(?:\\.[0-9a-f]{64}:(?:0|[1-9]\\d{0,8}):[\\w-]{43}){2,${LIMITS.spanShards}})?$`),
)

/** `intents` is what `hashTransactionIds` gives: for one intent, its id. */
export function attemptIdOf(intents: string, where: number | Span, timeUs: number): AttemptId {
  const shards = typeof where === 'number' ? [] : where
  const span = shards.map(({ network, epoch, committee }) => `.${network}:${epoch}:${committee}`).join('')
  return sortable(timeUs) + hash(`attempt ${intents} ${span || where} ${timeUs}`) + span
}

export function isSpanning(attempt: AttemptId): boolean {
  return attempt.length > LOCAL_ID_LENGTH
}

/** Empty for a local attempt. */
export function spanOf(attempt: AttemptId): Span {
  const [, ...shards] = attempt.split('.')
  return shards.map((shard) => {
    const [network, epoch, committee] = shard.split(':') as [Hex, string, Hash]
    return { network, epoch: Number(epoch), committee }
  })
}

/** Undefined unless that shard is in the attempt's span. */
export function epochIn(attempt: AttemptId, network: Hex): number | undefined {
  return spanOf(attempt).find((shard) => shard.network === network)?.epoch
}

/** Whether that shard decides the attempt, as it does all that are local to it. */
export function isHome(attempt: AttemptId, network: Hex): boolean {
  return !isSpanning(attempt) || attempt.startsWith(network, LOCAL_ID_LENGTH + 1)
}

/** False for a spanning attempt that does not name this epoch of this shard, and so can never commit in it. */
export function mayBeOf(attempt: AttemptId, network: Hex, epoch: number): boolean {
  return !isSpanning(attempt) || epochIn(attempt, network) === epoch
}

export function timeOf(attempt: AttemptId): number {
  return Number(attempt.slice(0, 16))
}

/** A whole number as text that sorts as numbers do. */
export function sortable(value: number): string {
  return String(value).padStart(16, '0')
}

/** Sorts after every attempt up to `timeUs`, and before every later one. */
export function idAfter(timeUs: number): AttemptId {
  return `${sortable(timeUs)}~`
}
