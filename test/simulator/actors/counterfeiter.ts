import {
  attemptIdOf,
  Batch,
  digestOf,
  hash,
  hashHeader,
  hashHex,
  hashIntent,
  keyOf,
  timeOf,
  type Attempt,
  type AttemptId,
  type Certificate,
  type CommitReceipt,
  type Committee,
  type Hash,
  type Header,
  type Hex,
  type Intent,
  type Seal,
  type SealedHeader,
  type Signed,
  type SignedIntent,
  type Statement,
  type Watermark,
} from '@psephos/core'
import type { Cluster } from '../cluster.js'
import { outcomeOf } from '../workload/executor.js'

/** What can be wrong with one signature. A caller's is under no epoch. */
const BAD_CALLER_SIGNATURES = ['other network', 'outsider', 'unsigned'] as const
const BAD_SIGNATURES = [...BAD_CALLER_SIGNATURES, 'other epoch'] as const
/** What can be wrong with a quorum's signatures. */
const FLAWS = [...BAD_SIGNATURES, 'one short', 'one twice', 'one differs'] as const

const SECOND_NETWORK = hashHex('second network')
const OUTSIDER = hashHex('outsider')
/** No run gets so far, so that a signature for this many epochs on never becomes a good one. */
const EPOCHS_ON = 100

/**
 * Makes false proofs that each have exactly one flaw, so that leaving out any one check lets one through. For that it
 * may sign as anyone. All that it signs is marked, which is how `checks/forgery.ts` knows it again.
 */
export class Counterfeiter {
  constructor(private readonly cluster: Cluster) {}

  /** A good signature, by a key that has been stolen. */
  signAs<S extends Statement>(statement: S, key: Hex, epoch: number): Signed<S['type']> {
    return this.#sign(statement, key, epoch)
  }

  /** For what its receiver gathers one signature at a time: from every member, and each bad in every way. */
  eachMember<S extends Statement>(statement: S, { members, epoch }: Committee): Signed<S['type']>[] {
    return members.flatMap(({ key }) => BAD_SIGNATURES.map((flaw) => this.#sign(statement, key, epoch, flaw)))
  }

  /** In a caller's name, and bad in each way that a caller's signature can be. */
  falsely<S extends Statement>(statement: S, caller: Hex): Signed<S['type']>[] {
    return BAD_CALLER_SIGNATURES.map((flaw) => this.#sign(statement, caller, 0, flaw))
  }

  /** Fast and slow certificates that say that every member rejected the attempt. */
  aborts(attempt: AttemptId, committee: Committee): Certificate[] {
    return this.#certificates(attempt, null, committee)
  }

  /** Receipts of an outcome that no replica computed. */
  receipts({ intents, epoch, byDriver }: Attempt, committee: Committee): CommitReceipt[] {
    const { intent } = intents[0]!
    const part = hash('forged')
    const opening = { statePart: part, eventsPart: part, salt: part, outcome: outcomeOf('[]', false), rule: null }
    const certificates = this.commits(byDriver.statement.attempt, digestOf(opening), committee)
    return certificates.map((certificate) => ({ intent, epoch, opening, certificate }))
  }

  commits(attempt: AttemptId, digest: Hash, committee: Committee): Certificate[] {
    return this.#certificates(attempt, digest, committee)
  }

  seals({ height, head, throughUs }: Watermark, committee: Committee): Seal[] {
    const statement = { type: 'seal', height, head, throughUs } as const
    return this.quorums(statement, { head: OUTSIDER }, committee, committee.quorums.live)
  }

  blocks(header: Header, committee: Committee): SealedHeader[] {
    return this.seals({ ...header, head: hashHeader(header) }, committee).map((seal) => ({ header, seal }))
  }

  /** Last blocks of this committee, which hand the network to an outsider. */
  epochChanges(committee: Committee): SealedHeader[] {
    const { id: previous, nowUs: throughUs } = this.cluster
    const nextMembers = [{ name: 'outsider', key: OUTSIDER, addresses: [] }]
    const header = { height: 1, previous, epoch: committee.epoch, throughUs, size: 1, root: hash(''), nextMembers }
    return this.blocks(header, committee)
  }

  /** Attempts in the name of a caller that signed something else, or nothing, or for a driver that did not sign. */
  impersonations(intent: Intent, epoch: number): Attempt[] {
    const { nowUs: timeUs, callers } = this.cluster
    const caller = keyOf(callers.alice!)
    const attemptOf = (one: Intent, byCaller: SignedIntent['byCaller'], flaw?: Flaw): Attempt => {
      const attempt = attemptIdOf(hashIntent(this.cluster.id, one), epoch, timeUs)
      const byDriver = this.#sign({ type: 'attempt', attempt }, one.driver, 0, flaw)
      return { intents: [{ intent: one, byCaller }], epoch, timeUs, byDriver }
    }
    const driven = { ...intent, caller }
    const statement = { type: 'intent', id: hashIntent(this.cluster.id, driven) } as const
    return [
      attemptOf(driven, null),
      attemptOf(driven, this.#sign({ ...statement, id: OUTSIDER }, caller, 0)),
      ...BAD_CALLER_SIGNATURES.flatMap((flaw) => [
        attemptOf(driven, this.#sign(statement, caller, 0, flaw)),
        attemptOf({ ...driven, driver: caller }, null, flaw),
      ]),
    ]
  }

  #certificates(attempt: AttemptId, digest: Hash | null, committee: Committee): Certificate[] {
    const { n, fastAbort, live, hasFastPath } = committee.quorums
    const vote: Signed<'commit' | 'abort'>['statement'] = digest
      ? { type: 'commit', attempt, digest, rule: null }
      : { type: 'abort', attempt, reason: 'policy', detail: '', path: '' }
    const elsewhere = { attempt: attemptIdOf(OUTSIDER, 0, timeOf(attempt)) }
    const fast = this.quorums(vote, elsewhere, committee, digest ? n : fastAbort)
    const entry = { type: 'logged', attempt, digest, strict: false, view: 0, current: 1 } as const
    const votes = committee.members.map(({ key }) => this.#sign(vote, key, committee.epoch))
    // Every member's vote is a flaw by itself, where there is no fast path.
    if (digest && !hasFastPath) fast.push(votes)
    return [
      ...fast.map((some) => ({ attempt, digest, votes: some, logged: [] })),
      ...this.quorums(entry, { view: 1 }, committee, live)
        .filter(({ length }) => length > 0)
        .map((logged) => ({ attempt, digest, votes, logged })),
    ]
  }

  /** For each flaw, `size` signatures on the statement, of which only the last is wrong. */
  quorums<S extends Statement>(statement: S, change: object, { members, epoch }: Committee, size: number) {
    const keys = this.cluster.jitter.sample(members, size).map(({ key }) => key)
    const last = keys.pop()!
    const good = keys.map((key) => this.#sign(statement, key, epoch))
    return FLAWS.map((flaw): Signed<S['type']>[] => {
      if (flaw === 'one short') return good
      // One signature cannot be repeated, or differ, by itself.
      if (good.length === 0 && (flaw === 'one twice' || flaw === 'one differs')) return good
      if (flaw === 'one twice') return [...good, good[0]!]
      return [...good, this.#sign(flaw === 'one differs' ? { ...statement, ...change } : statement, last, epoch, flaw)]
    })
  }

  #sign<S extends Statement>(statement: S, key: Hex, epoch: number, flaw?: Flaw): Signed<S['type']> {
    const signer = flaw === 'outsider' ? OUTSIDER : key
    const network = flaw === 'other network' ? SECOND_NETWORK : this.cluster.id
    const batch = new Batch(network, signer, flaw === 'other epoch' ? epoch + EPOCHS_ON : epoch)
    const signed = batch.add(statement)
    batch.finish(this.cluster.keys.counterfeit(flaw === 'unsigned' ? OUTSIDER : signer, batch.close()))
    // A batch takes its own signature on trust.
    batch.signature.valid = undefined
    return signed
  }
}

type Flaw = (typeof FLAWS)[number]
