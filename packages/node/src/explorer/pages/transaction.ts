import {
  certificateCodec,
  decodeEnvelope,
  encode,
  encodeEnvelope,
  previousSeedOf,
  transactionIdsOf,
  type Effects,
  type Hex,
  type Write,
  type Transaction,
} from '@psephos/core'
import { STATUS, type Answer, type Place } from '@psephos/protocol'
import { proofOf, type Proof } from '@psephos/sdk/receipts/proof'
import type { Activity } from '../activity.js'
import { EXPLORER_LIMITS } from '../limits.js'
import type { Answers } from '../shared/api.js'
import { ballotOf } from '../shared/ballot.js'
import { listed, type Source } from '../source.js'
import { unsealed } from './lists.js'
import { rowOf, rowOfTrace } from './rows.js'
import { writeBefore } from './state.js'
import { merge, traceOf, traceOfRejection } from './trace.js'

/** The same proof, by the same service, as `ledger.proof` gets. */
async function proofFor(source: Source, id: Hex): Promise<Proof> {
  const { ledger, options, node: caller } = source
  const request = { body: encode(STATUS.question, { type: 'id', id }), caller, key: ledger.key, timeUs: 0, ledger }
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

async function commitOf(source: Source, id: Hex, transaction: Transaction, place?: Place) {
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
  const [proof, values, ids] = await Promise.all([proofFor(source, id), Promise.all(before), Promise.all(writers)])
  return { proof, effects, previousSeed: previousSeedOf(transaction), before: values, writers: ids, shared }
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

export async function transactionPage(source: Source, activity: Activity, id: Hex): Promise<Answers['transaction']> {
  const { ledger } = source
  const { evidence, archive } = ledger
  const rejection = evidence.rejectionOf(id)
  const discarded = activity.discarded(id)
  let trace = rejection && traceOfRejection(source, rejection)
  if (discarded) trace = merge(trace, discarded)
  for (const [other, record, index] of unsealed(source)) if (other === id) trace = traceOf(source, record, index, trace)
  const { committedMs, heldOn } = activity.sighting(id) ?? {}

  const found = ledger.find(id)
  if (!found) {
    const pruned = archive.placeOf(id)
    if (pruned || !trace) return pruned?.height ?? null
    const { intent, deadlineUs, attempts } = trace
    const certificate = rejection && encodeEnvelope(certificateCodec, rejection.certificate)
    return { ...rowOfTrace(source, trace), intent, deadlineUs, attempts, rejection: certificate }
  }

  const { transaction, place } = found
  const { intent, epoch, timeUs, index } = transaction
  const [commit, heldBy] = await Promise.all([
    commitOf(source, id, transaction, place),
    heldOn && writerBefore(source, heldOn, transaction, place),
  ])
  const last = { timeUs, ballot: ballotOf(transaction.certificate, source.committeeOf(epoch), index), heldOn, heldBy }
  const attempts = [...(trace?.attempts ?? []).filter((attempt) => attempt.timeUs < timeUs), last]
  const { deadlineUs } = intent
  return { ...rowOf(source, transaction, place), intent, deadlineUs, attempts, committedMs, commit }
}
