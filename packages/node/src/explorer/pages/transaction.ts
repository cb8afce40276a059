import { isDeepStrictEqual } from 'node:util'
import {
  certificateCodec,
  decodeEnvelope,
  encode,
  encodeEnvelope,
  epochOf,
  isOverseer,
  previousSeedOf,
  transactionIdsOf,
  type Effects,
  type Hex,
  type Intent,
  type Write,
  type Transaction,
} from '@psephos/core'
import { STATUS, type Answer, type Place, type Principal } from '@psephos/protocol'
import { proofOf, type Proof } from '@psephos/sdk/receipts/proof'
import type { Activity } from '../activity.js'
import { EXPLORER_LIMITS } from '../limits.js'
import type { Peers } from '../peers.js'
import type { Absence, StateUse, TransactionDetail } from '../shared/api.js'
import { ballotOf } from '../shared/ballot.js'
import { listed, type Source } from '../source.js'
import { unsealed } from './lists.js'
import { rowOf, rowOfTrace } from './rows.js'
import { spanEvidenceOf } from './span.js'
import { writeBefore } from './state.js'
import { merge, traceOf, traceOfAbort, traceOfRejection, type Trace } from './trace.js'

/** The same proof, by the same service, as `ledger.proof` gets. */
async function proofFor(source: Source, id: Hex, caller: Principal): Promise<Proof> {
  const { ledger, options } = source
  const request = { body: encode(STATUS.question, { type: 'id', id }), caller, key: caller.id, timeUs: 0, ledger }
  const answer = await new Promise<Answer>((resolve) => source.services[STATUS.name]!(request, resolve))
  if (answer.type === 'error') throw new Error(answer.message)
  const status = decodeEnvelope(STATUS.answer, answer.body)
  if (status.type !== 'committed') throw new Error(`${id} has committed, and yet has no proof`)
  return proofOf(id, status.evidence, options.genesis, ledger.archive.epochs)
}

function lastWriteIn(all: readonly Effects[], key: string): { index: number; write: Write } | undefined {
  const writes = all.map((effects) => effects.writes.find(([other]) => other === key))
  const index = writes.findLastIndex(Boolean)
  return writes[index] && { index, write: writes[index] }
}

async function stateUseOf(source: Source, transaction: Transaction, place?: Place): Promise<StateUse> {
  const { effects, certificate, bundle } = transaction
  const earlier = bundle.effects.slice(0, transaction.index)
  const compared = effects.writes.slice(0, EXPLORER_LIMITS.writesCompared)
  const bundled = transactionIdsOf(transaction.network, bundle.attempt)
  const shared = compared.flatMap(([key]): [string, Hex][] => {
    const neighbour = lastWriteIn(earlier, key)
    return neighbour ? [[key, bundled[neighbour.index]!]] : []
  })
  // Each lookup begins before the first wait, and so before a block can be sealed over an unsealed transaction.
  const before = compared.map(async ([key, operation]) => {
    if (operation === 'add') return null
    if (place) return listed((await writeBefore(source, key, place)).value)
    const neighbour = lastWriteIn(earlier, key)
    return listed(neighbour ? neighbour.write[2] || undefined : source.ledger.state.at(certificate.attempt).get(key))
  })
  const writers = effects.reads
    .slice(0, EXPLORER_LIMITS.readsTraced)
    .map(async ([key, version]) => (version && (await writerBefore(source, key, transaction, place))) || null)
  const [values, ids] = await Promise.all([Promise.all(before), Promise.all(writers)])
  return { effects, previousSeed: previousSeedOf(transaction), before: values, writers: ids, shared }
}

async function writerBefore(source: Source, key: string, { certificate }: Transaction, place?: Place) {
  const { attempts, archive } = source.ledger
  const unsealed = place
    ? undefined
    : attempts.writersOf(key, certificate.attempt).find(({ writer }) => writer?.committed)
  if (unsealed) return unsealed.contents!.ids[lastWriteIn(unsealed.executed!.effects, key)!.index]
  const { at } = await writeBefore(source, key, place ?? { height: archive.sealed.height + 1, index: 0 })
  await source.pause()
  const writer = at && archive.transactionAt(at)
  return writer?.id
}

/** All that this node remembers of a transaction's attempts, but one that committed and is sealed. */
export function localTrace(source: Source, activity: Activity, id: Hex): Trace | undefined {
  const rejection = source.ledger.evidence.rejectionOf(id)
  const discarded = activity.discarded(id)
  let trace = rejection && traceOfRejection(source, rejection)
  if (discarded) trace = merge(trace, discarded)
  for (const [other, record, index] of unsealed(source)) if (other === id) trace = traceOf(source, record, index, trace)
  return trace
}

/** A node that has yet to reach the certificate's epoch cannot name its signers. */
function traceFromPeers(source: Source, peers: Peers, id: Hex): Trace | undefined {
  const heard = peers.on(id)
  if (heard.type !== 'aborted') return undefined
  const { certificate, intent, deadlineUs } = heard
  if (epochOf(certificate, source.ledger.network)! > source.ledger.committee.epoch) return undefined
  return traceOfAbort(source, { id, callerKey: intent?.caller, deadlineUs, intent }, certificate)
}

/** Undefined if only other shards can tell. */
function isSameRequest(first: Intent, second: Intent): boolean | undefined {
  if (!isDeepStrictEqual(first.calls, second.calls) || first.parts?.length !== second.parts?.length) return false
  return first.parts ? undefined : true
}

export function detailOfTrace(
  source: Source,
  peers: Peers,
  local: Trace | undefined,
  id: Hex,
): TransactionDetail | undefined {
  // A node can also go down between an attempt and its certificate.
  const isUnexplained = !local || (!local.abort && rowOfTrace(source, local).state === 'dropped')
  const heard = isUnexplained ? traceFromPeers(source, peers, id) : undefined
  const trace = heard ? merge(local, heard) : local
  if (!trace) return undefined
  const { intent, deadlineUs, attempts, omitted, abort, repeats } = trace
  const first = repeats === undefined ? undefined : source.ledger.find(repeats)?.transaction.intent
  return {
    ...rowOfTrace(source, trace),
    intent,
    deadlineUs,
    attempts,
    omittedAttempts: omitted,
    abort: abort && encodeEnvelope(certificateCodec, abort),
    span: abort && spanEvidenceOf(source, abort),
    isFromPeers: heard !== undefined,
    repeats:
      repeats === undefined ? undefined : { id: repeats, isSame: first && intent && isSameRequest(first, intent) },
  }
}

/** Only overseers see what it read, wrote and waited on. */
export async function detailOfCommit(
  source: Source,
  activity: Activity,
  { transaction, place }: { transaction: Transaction; place: Place | undefined },
  reader: Principal,
): Promise<TransactionDetail> {
  const { id, intent, epoch, timeUs, index, certificate } = transaction
  const seesAll = isOverseer(reader)
  const trace = localTrace(source, activity, id)
  const { committedMs, heldOn } = (seesAll && activity.sighting(id)) || {}
  const [proof, state, heldBy] = await Promise.all([
    proofFor(source, id, reader),
    seesAll ? stateUseOf(source, transaction, place) : undefined,
    heldOn && writerBefore(source, heldOn, transaction, place),
  ])
  const last = { timeUs, ballot: ballotOf(certificate, source.committeeOf(epoch), index), heldOn, heldBy }
  return {
    ...rowOf(source, transaction, place),
    intent,
    deadlineUs: intent.deadlineUs,
    attempts: [...(trace?.attempts ?? []).filter((attempt) => attempt.timeUs < timeUs), last],
    omittedAttempts: trace?.omitted ?? 0,
    committedMs,
    span: spanEvidenceOf(source, certificate, index),
    commit: { proof, state },
  }
}

export async function transactionPage(
  source: Source,
  activity: Activity,
  peers: Peers,
  id: Hex,
): Promise<TransactionDetail | Absence> {
  const { archive } = source.ledger
  const found = source.ledger.find(id)
  if (found) return detailOfCommit(source, activity, found, source.node)
  const height = archive.placeOf(id)?.height
  if (height !== undefined) return { absence: height > archive.prunedHeight ? 'damaged' : 'pruned', height }
  const detail = detailOfTrace(source, peers, localTrace(source, activity, id), id)
  if (detail) return detail
  const { type } = peers.on(id)
  return { absence: 'unknown', peers: type === 'aborted' ? 'asking' : type }
}
