import {
  argumentsLength,
  callsLength,
  checkAttempt,
  idOf,
  LIMITS,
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
import { RETRY_AFTER_MS } from '../wire/messages.js'
import type { Role } from './record.js'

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
    const { attempts, readiness, replies, room, gate, voter, priority, time, peers, verifier, timing } = this.needs
    const id = idOf(attempt)
    const { timeUs, intent } = attempt
    const { calls, deadlineUs } = intent
    if (
      calls.length === 0 ||
      argumentsLength(calls) > LIMITS.argumentsLength ||
      deadlineUs - timeUs > LIMITS.deadlineMs * 1000
    ) {
      return peers.refuse(
        link,
        id,
        'too-large',
        'no calls, too many characters of arguments, or too distant a deadline',
      )
    }
    const transactionId = checkAttempt(attempt, verifier)
    if (!transactionId)
      return peers.refuse(link, id, 'signature', 'not signed by its caller and its driver, for this network')
    if (!readiness.maySign) return peers.refuse(link, id, 'not-ready', readiness.obstacle!, RETRY_AFTER_MS)
    if (attempts.isSealed(id)) return replies.sealed(link, role, id, transactionId)
    const { epoch } = peers.committee
    if (attempt.epoch !== epoch) return peers.refuse(link, id, 'stale', `this is epoch ${epoch}`)
    const known = attempts.get(id)
    if (known && known.life.stage !== 'named') return replies.ask(known, link, role)
    const { obstacle } = readiness
    if (obstacle) return peers.refuse(link, id, 'not-ready', obstacle, RETRY_AFTER_MS)
    const tooEarlyMs = (timeUs - time.nowUs()! - timing.aheadMs * 1000) / 1000
    if (tooEarlyMs > 0) return peers.refuse(link, id, 'ahead', "the timestamp is ahead of this node's time", tooEarlyMs)

    // Quotas go by the attempt's timestamp, so that members with the same quota turn away the same attempts.
    const length = callsLength(calls)
    const request = { link, kind: 'transactions', key: intent.caller, timeUs, length, fullness: room.fullness } as const
    const admission = role === 'driver' ? gate.admit(request) : gate.forwarded(link, length)
    if (admission.type === 'refuse')
      return peers.refuse(link, id, admission.why, admission.detail, admission.retryAfterMs)
    const usage = role === 'driver' ? room.forCaller(admission.account?.member) : room.forForwarded(link.remoteKey!)
    if (!usage) return peers.refuse(link, id, 'overloaded', 'sealing is behind', RETRY_AFTER_MS)

    const record = attempts.ensure(id, usage)
    attempts.charge(record, length, usage)
    replies.ask(record, link, role)
    const contents = { attempt, transactionId }
    const task = voter.queue(record, contents, priority.reservationFor(id, contents))
    if (admission.type === 'object')
      return voter.object(record, { reason: 'rate', detail: encodeExcess(admission.excess) })
    if (admission.caller && isGovernor(admission.caller)) priority.guard(record, task, admission.caller)
    const earlyMs = tooEarlyMs + timing.aheadMs
    task.run = gate.metered(admission.account, earlyMs * 1000, task.run, () => voter.abortLate(record))
    voter.schedule(task, earlyMs)
  }

  /** Someone other than the driver wants this attempt decided. */
  finish(link: Link, id: AttemptId, contents: Attempt | null): void {
    const { attempts, replies, readiness, promises, voter, peers } = this.needs
    if (!readiness.maySign) return
    if (attempts.isSealed(id)) return replies.sealed(link, 'helper', id)
    const known = attempts.get(id)
    if (known?.vote || known?.certificate) return replies.ask(known, link, 'helper')
    if (!peers.isMember(link)) return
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
}
