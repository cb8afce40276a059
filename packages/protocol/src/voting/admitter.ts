import {
  argumentsLength,
  attemptLength,
  idOf,
  isByCaller,
  isByDriver,
  isSpanning,
  transactionIdsOf,
  LIMITS,
  mayBeOf,
  signedIntentLength,
  timeOf,
  type Attempt,
  type AttemptId,
} from '@psephos/core'
import { encodeExcess, isGovernor } from '../admission/quota.js'
import type { Link } from '../host.js'
import type { Context } from '../context.js'
import type { Promises } from '../storage/promises.js'
import type { ReplicaTime } from '../time/replica-time.js'
import type { Room } from '../admission/room.js'
import type { Gate } from '../admission/gate.js'
import type { Readiness } from './readiness.js'
import type { Attempts } from './attempts.js'
import type { Replies } from './replies.js'
import type { Priority } from './priority.js'
import type { Voter } from './voter.js'
import { RETRY_AFTER_MS, type Refusal } from '../wire/messages.js'
import type { Contents } from './life.js'
import type { Role } from './record.js'

/** What each intent after the first counts for in a replica's room, besides its text. */
const FURTHER_INTENT_LENGTH = 3000

interface Needs extends Context {
  promises: Pick<Promises, 'closedUs'>
  time: Pick<ReplicaTime, 'nowUs'>
  room: Pick<Room, 'fullness' | 'forCaller' | 'forForwarded'>
  gate: Pick<Gate, 'admit' | 'forwarded' | 'metered'>
  readiness: Pick<Readiness, 'maySign' | 'obstacle'>
  attempts: Pick<Attempts, 'isSealed' | 'get' | 'ensure' | 'charge' | 'ensureFor'>
  replies: Pick<Replies, 'sealed' | 'ask'>
  priority: Pick<Priority, 'reservationFor' | 'guard'>
  voter: Pick<Voter, 'queue' | 'object' | 'abortLate' | 'schedule'>
}

/** Decides which attempts this replica votes on, and when (docs/protocol.md, "Voting", step 1). */
export class Admitter {
  constructor(private readonly needs: Needs) {}

  admit(link: Link, attempt: Attempt, role: Role): void {
    const { attempts, readiness, replies, time, peers, verifier, timing } = this.needs
    const id = idOf(attempt)
    const { timeUs, intents } = attempt
    const refuse = (why: Refusal, detail: string, retryAfterMs?: number, named?: number[]): void =>
      peers.refuse(link, id, why, detail, retryAfterMs, named)
    let length = 0
    const tooLarge = indicesWhere(intents, (signed) => {
      const { calls, deadlineUs, parts } = signed.intent
      // No bundle holds more text than one transaction can, as a block never splits one across frames.
      length += intents.length === 1 && !parts ? argumentsLength(calls) : signedIntentLength(signed)
      return calls.length === 0 || length > LIMITS.argumentsLength || deadlineUs - timeUs > LIMITS.deadlineMs * 1000
    })
    if (tooLarge)
      return refuse('too-large', 'no calls, too many characters of arguments, or too distant a deadline', 0, tooLarge)
    if (!isByDriver(attempt, verifier)) return refuse('signature', 'not signed by its driver, for this network')
    // No id covers a caller's signature or grant, so a relay can swap one. That must never earn a vote.
    const unsigned = indicesWhere(intents, (_, index) => !isByCaller(attempt, index, verifier))
    if (unsigned) return refuse('signature', 'not signed or granted by its caller, for this network', 0, unsigned)
    const contents = { attempt, ids: transactionIdsOf(verifier.network, attempt) }
    if (!readiness.maySign) return refuse('not-ready', readiness.obstacle!, RETRY_AFTER_MS)
    if (attempts.isSealed(id)) return replies.sealed(link, role, id, contents.ids)
    const { epoch } = peers.committee
    if (attempt.epoch !== epoch) return refuse('stale', `this is epoch ${epoch}`)
    const known = attempts.get(id)
    if (known && known.life.stage !== 'named') return replies.ask(known, link, role)
    const { obstacle } = readiness
    if (obstacle) return refuse('not-ready', obstacle, RETRY_AFTER_MS)
    const tooEarlyMs = (timeUs - time.nowUs()! - timing.aheadMs * 1000) / 1000
    if (tooEarlyMs > 0) return refuse('ahead', "the timestamp is ahead of this node's time", tooEarlyMs)
    this.#take(link, contents, role, tooEarlyMs + timing.aheadMs)
  }

  /** Someone other than the driver wants this attempt decided. */
  finish(link: Link, id: AttemptId, contents: Attempt | null): void {
    const { attempts, replies, readiness, promises, voter, peers, verifier } = this.needs
    if (!readiness.maySign) return
    if (attempts.isSealed(id)) return replies.sealed(link, 'helper', id)
    const known = attempts.get(id)
    if (known?.cast || known?.certificate) return replies.ask(known, link, 'helper')
    if (!peers.isMember(link) || !mayBeOf(id, verifier.network, peers.committee.epoch)) return
    // Closing never aborts a conditional vote. Anything else that is closed is answered even under backpressure, or
    // sealing could never relieve it.
    if (known?.life.stage === 'conditional') replies.ask(known, link, 'helper')
    else if (timeOf(id) <= promises.closedUs) {
      const record = attempts.ensureFor(link.remoteKey, id)
      if (!record) return
      replies.ask(record, link, 'helper')
      voter.abortLate(record)
    } else if (contents && idOf(contents) === id) this.admit(link, contents, 'helper')
    else if (known?.life.stage === 'queued') replies.ask(known, link, 'helper')
  }

  #take(link: Link, contents: Contents, role: Role, earlyMs: number): void {
    const { attempts, replies, room, gate, voter, priority, peers } = this.needs
    const { attempt, ids } = contents
    const id = idOf(attempt)
    const { fullness } = room
    const admissions = attempt.intents.map((signed, index) => {
      const length = signedIntentLength(signed)
      if (role === 'helper') return gate.forwarded(link, length)
      // Quotas go by the attempt's timestamp, so that members with the same quota turn away the same intents.
      const about = { id: ids[index]!, isBundled: ids.length > 1, calls: signed.intent.calls }
      return gate.admit({
        link,
        kind: 'transactions',
        key: signed.intent.caller,
        timeUs: attempt.timeUs,
        length,
        fullness,
        intent: about,
      })
    })
    const refusal = admissions.find((one) => one.type === 'refuse')
    if (refusal) {
      // The detail may name a caller and its quota, so it is for the intents that it is true of.
      const named = indicesWhere(admissions, (one) => one.type === 'refuse' && one.detail === refusal.detail)
      return peers.refuse(link, id, refusal.why, refusal.detail, refusal.retryAfterMs, named)
    }
    const accounts = admissions.flatMap((one) => (one.type !== 'refuse' && one.account) || [])
    const usage = role === 'driver' ? room.forCaller(accounts[0]?.member) : room.forForwarded(link.remoteKey!)
    if (!usage) return peers.refuse(link, id, 'overloaded', 'sealing is behind', RETRY_AFTER_MS)

    const record = attempts.ensure(id, usage)
    attempts.charge(record, attemptLength(attempt) + FURTHER_INTENT_LENGTH * (ids.length - 1), usage)
    replies.ask(record, link, role)
    const task = voter.queue(record, contents, priority.reservationFor(id, contents))
    // It may have told another shard so already, and kept no record.
    if (isSpanning(id) && attempt.timeUs <= this.needs.promises.closedUs) return voter.abortLate(record)
    const excesses = admissions.flatMap((one, index) =>
      one.type === 'object' ? { reason: 'rate' as const, detail: encodeExcess(one.excess), index } : [],
    )
    if (excesses.length > 0) return voter.object(record, excesses)
    const governor = admissions.findIndex((one) => one.type === 'admit' && one.caller && isGovernor(one.caller))
    if (governor >= 0) priority.guard(record, task, governor)
    task.run = gate.metered(accounts, earlyMs * 1000, task.run, () => voter.abortLate(record))
    voter.schedule(task, earlyMs)
  }
}

/** Undefined if there are none. */
function indicesWhere<T>(items: readonly T[], holds: (item: T, index: number) => boolean): number[] | undefined {
  let indices: number[] | undefined
  items.forEach((item, index) => holds(item, index) && (indices ??= []).push(index))
  return indices
}
