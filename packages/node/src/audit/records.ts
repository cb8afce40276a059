import {
  bytesToText,
  decodeValue,
  hashHeader,
  pathOf,
  shardsOf,
  toPlainJsonWith,
  type Committee,
  type Header,
  type Hex,
  type Outcome,
  type Transaction,
} from '@psephos/core'
import { dissentOf, type Dissent } from '@psephos/protocol'

/** The lines of an export that are for people and their tools. An audit makes each again from its evidence. */

export const AUDIT_FORMAT = { format: 'psephos-audit', version: 2 } as const

const isoTime = (timeUs: number): string => new Date(Math.floor(timeUs / 1000)).toISOString()

export function blockRecord(header: Header): Record<string, unknown> {
  const { height, previous, epoch, throughUs, size, nextMembers } = header
  return {
    type: 'block',
    height,
    hash: hashHeader(header),
    previous,
    epoch,
    time: isoTime(throughUs),
    size,
    nextMembers,
  }
}

function outcomeRecord(
  outcome: Outcome,
  plain: (text: string) => unknown,
): { type: Outcome['type']; results?: unknown[] } & Record<string, unknown> {
  if (outcome.type === 'returned') return { type: outcome.type, results: outcome.results.map(plain) }
  return outcome.type === 'failed' ? { ...outcome, data: plain(outcome.data) } : outcome
}

export interface TransactionRecord {
  type: 'transaction'
  height: number
  index: number
  id: Hex
  time: string
  caller: string
  calls: { contract: string; method: string; args: unknown }[]
  outcome: ReturnType<typeof outcomeRecord>
  events: { contract: string; name: string; data: unknown }[]
  path: 'fast' | 'slow'
  votedFor: string[]
  dissent: Dissent[]
  /** If it spans shards: their genesis hashes, home first. */
  shards?: Hex[]
}

export function transactionRecord(
  height: number,
  index: number,
  transaction: Transaction,
  committee: Committee,
  writeBytes = bytesToText,
): TransactionRecord {
  const plain = (text: string): unknown => toPlainJsonWith(writeBytes, decodeValue(text))
  const { id, intent, timeUs, effects, certificate } = transaction
  const voters = certificate.votes.filter(
    ({ statement }) => statement.type === 'commit' && statement.digest === certificate.digest,
  )
  return {
    type: 'transaction',
    height,
    index,
    id,
    time: isoTime(timeUs),
    caller: effects.caller,
    calls: intent.calls.map(({ contract, method, args }) => ({ contract, method, args: plain(args) })),
    outcome: outcomeRecord(effects.outcome, plain),
    events: effects.events.map(({ contract, name, data }) => ({ contract, name, data: plain(data) })),
    path: pathOf(certificate),
    votedFor: voters.map(({ signature }) => committee.memberOf(signature.signer)!.name).sort(),
    dissent: dissentOf(certificate.votes, committee, transaction.index),
    shards: intent.parts && shardsOf(transaction.network, intent),
  }
}
