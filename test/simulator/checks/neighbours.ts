import {
  commitReceiptCodec,
  encodeEnvelope,
  hashIntent,
  HIDDEN_KEY,
  type Attempt,
  type CommitReceipt,
} from '@psephos/core'
import { dissentOf, type Dissent } from '@psephos/protocol'
import type { Cluster } from '../cluster.js'
import { epochsOf } from '../inspect.js'
import { isAddressedTo, type Step } from '../workload/program.js'
import type { TransactionRecord } from './history.js'
import type { Replayed } from './replay.js'
import { Violation } from './violation.js'

/** Those that say nothing against any one intent. */
const BARE_REASONS = ['neighbour', 'conflict', 'late', 'epoch', 'unheard']

/** What a caller is told is what it would have been told alone. */
export function checkAlone(cluster: Cluster, { model, transactions }: Replayed, record: TransactionRecord): void {
  const { id, steps, caller, result } = record
  const fail = (why: string): never => {
    throw new Violation('alone', `${id} was told ${result!.type}, but ${why}`)
  }
  const checkDissent = (dissent: readonly Dissent[]): void => {
    const isTaken = (step: Step) => step[0] === 'claim' && model.get(step[1]) !== undefined
    for (const { member } of dissent) {
      const { key } = cluster.nodes.find((node) => node.member.name === member)!.member
      const hasCause = isAddressedTo(member, steps, 'oppose', 'waver') || steps.some(isTaken)
      if (!hasCause && !cluster.faulty.has(key)) fail(`${member} has nothing against it`)
    }
  }
  switch (result?.type) {
    case 'committed': {
      const { receipt } = result
      checkReceipt(cluster, transactions.get(result.id)!.attempt, receipt)
      const committee = epochsOf(cluster.correctNodes[0]!).committeeOf(receipt.epoch)!
      const dissent = dissentOf(receipt.certificate.votes, committee, receipt.position?.index)
      if (dissent.length > 0 && receipt.position) cluster.reach('dissent in a bundle')
      checkDissent(dissent)
      if (result.id === id) return
      break
    }
    case 'rejected':
      checkDissent(result.reasons)
      break
    case 'inadmissible': {
      const cause = result.code === 'stale' ? 'expect' : 'invalid'
      if (result.code === 'unauthorized' ? model.userOf(caller) : !steps.some(([kind]) => kind === cause))
        fail(`it is not ${result.code}`)
      break
    }
    case 'mismatch':
    case 'forgotten':
      break
    default:
      return
  }
  const carriers = cluster.history.attempts.filter(({ ids }) => ids.includes(id!))
  if (carriers.at(-1)!.ids[0] !== id) fail('other intents ran before it')
  if (carriers.length > 1 && carriers[0]!.ids.length > 1) cluster.reach('verdict after a bundle was broken up')
}

/** It shows nothing of the other intents of its bundle but hashes, which their neighbours cannot test a guess against. */
export function checkReceipt(cluster: Cluster, { intents }: Attempt, receipt: CommitReceipt): void {
  if (intents.length === 1) return
  const { position, intent: own, certificate } = receipt
  const fail = (what: string): never => {
    throw new Violation('secrecy', `the receipt of intent ${position!.index} of ${certificate.attempt} shows ${what}`)
  }
  for (const { statement, signature, notes = [] } of certificate.votes) {
    if (cluster.faulty.has(signature.signer)) continue
    if (notes.some(({ index }) => index !== position!.index)) fail("a neighbour's rule or reason")
    const isBare =
      statement.type === 'commit'
        ? !statement.rule
        : BARE_REASONS.includes(statement.reason) && !statement.detail && ['', HIDDEN_KEY].includes(statement.path)
    if (!isBare) fail(JSON.stringify(statement))
  }
  const text = encodeEnvelope(commitReceiptCodec, receipt)
  for (const { intent } of intents.toSpliced(position!.index, 1)) {
    const isKnown = JSON.stringify(own).includes(intent.caller)
    const traces = [hashIntent(cluster.id, intent), `"${intent.nonce}"`, ...(isKnown ? [] : [intent.caller])]
    const shown = traces.find((trace) => text.includes(trace))
    if (shown) fail(`a neighbour's ${shown}`)
  }
}

/** With a neighbour's salt, a caller could try guesses of its rule or reason against the hash that was signed. */
export function checkSalts({ faulty }: Cluster, { transactions }: Replayed): void {
  for (const { certificate, index: place } of transactions.values()) {
    if (place !== 1) continue
    const notes = certificate.votes.flatMap(({ signature, notes = [] }) => (faulty.has(signature.signer) ? [] : notes))
    if (notes.some((one) => notes.some((other) => one.salt === other.salt && one.index !== other.index)))
      throw new Violation('secrecy', `two intents of ${certificate.attempt} share a salt`)
  }
}
