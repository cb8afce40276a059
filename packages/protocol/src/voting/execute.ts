import {
  digestOf,
  effectsLength,
  LIMITS,
  openEffects,
  ruleLength,
  type AbortReason,
  type AttemptId,
  type Committee,
  type Effects,
  type Hex,
} from '@psephos/core'
import { Inadmissible, type Execution, type Executor, type Opinion, type Standing } from '../execution/executor.js'
import type { Parts } from '../replica/parts.js'
import type { Task } from '../state/scheduler.js'
import { View, type Assumptions } from '../state/view.js'
import { EPOCH_KEY, idempotencyMarkerKey, markerKey } from '../storage/layout.js'
import type { AttemptRecord, Executed } from './attempts.js'

export interface Objection {
  reason: AbortReason
  detail?: string
  path?: string
}

export type Verdict =
  | { type: 'commit'; executed: Executed; view: View }
  /** With effects, if it got that far: should the attempt commit all the same, they need not be fetched. */
  | { type: 'abort'; objection: Objection; executed?: Executed }
  | { type: 'pending'; onAnswer(resume: () => void): void }

export function withDigest(id: AttemptId, effects: Effects): Executed {
  const opening = openEffects(id, effects)
  return { effects, opening, digest: digestOf(opening) }
}

/** A committed change of membership below this timestamp ends the epoch for it, sealed or not. */
export function isEpochOver({ tail }: Parts, view: View): boolean {
  return view.guard(EPOCH_KEY)?.version !== tail.sealed.get(EPOCH_KEY)?.version
}

/**
 * The part of a vote that every replica, and every audit, must reach alike. The disk has nothing after `sealedUs`.
 * @throws Suspension, Inadmissible
 */
export function execute(
  executor: Executor,
  network: Hex,
  committee: Committee,
  id: AttemptId,
  { attempt, transactionId }: NonNullable<AttemptRecord['contents']>,
  view: View,
  sealedUs: number,
): Objection | { executed: Executed; execution: Execution; caller: Standing } {
  const { intent } = attempt
  if (view.guard(markerKey(transactionId), intent.earliestUs <= sealedUs))
    return { reason: 'duplicate', detail: transactionId }
  const caller = executor.standing(intent.caller, view, committee)
  if (!caller) return { reason: 'unauthorized', detail: notEnrolled(intent.caller) }
  const once = intent.idempotency && idempotencyMarkerKey(caller.id, intent.idempotency)
  const earlier = once && view.guard(once)
  if (earlier) return { reason: 'duplicate', detail: JSON.parse(earlier.value) as string }

  const timeMs = Math.floor(attempt.timeUs / 1000)
  const request = { id: transactionId, caller: intent.caller, calls: intent.calls, timeMs, committee, network }
  const execution = executor.execute(request, caller, view)
  const { outcome, events, rule } = execution
  if (once) view.put(once, JSON.stringify(transactionId))
  const { reads, ranges } = view.basis()
  const effects = { caller: caller.id, reads, ranges, writes: view.writes(), events, outcome, rule }
  checkSize(effects)
  return { executed: withDigest(id, effects), execution, caller }
}

/**
 * Executes an attempt, asks the policy and checks its writes, changing nothing (docs/protocol.md, "Voting").
 * @throws Suspension
 */
export function judge(parts: Parts, record: AttemptRecord, { prefetches }: Task, assumptions: Assumptions): Verdict {
  const { tail, executor, committee, marks, conditions, priority, archive } = parts
  const { transactionId } = record.contents!
  const view = new View(tail, record.id, prefetches, true, assumptions)
  const marker = markerKey(transactionId)
  try {
    if (isEpochOver(parts, view)) return abort({ reason: 'epoch' })
    const run = execute(
      executor,
      parts.verifier.network,
      committee,
      record.id,
      record.contents!,
      view,
      archive.sealed.throughUs,
    )
    if ('reason' in run) return abort(run)
    const { executed, execution, caller } = run
    const { effects } = executed

    // The policy comes first, so that only writes which it approves can earn a reservation.
    const opinion: Opinion =
      effects.outcome.type === 'failed'
        ? { verdict: 'approve' }
        : execution.opinion(new View(tail, record.id, prefetches, false, assumptions))
    if (opinion.verdict === 'pending') return { type: 'pending', onAnswer: (resume) => opinion.onAnswer(resume) }
    if (opinion.verdict === 'reject') return abort({ reason: 'policy', detail: opinion.reason }, executed)

    // It never waits for a higher timestamp, so a write that a later reader has missed can only abort.
    const isOvertaken = (key: string): boolean =>
      marks.isReadSince(key, record.timeUs) || conditions.isReadAfter(key, record.id)
    const overtaken = effects.writes.find(([key]) => isOvertaken(key) || priority.isBarred(caller, key, transactionId))
    if (overtaken || isOvertaken(marker)) return abort({ reason: 'conflict', path: overtaken?.[0] }, executed)
    return { type: 'commit', executed, view }
  } catch (thrown) {
    if (!(thrown instanceof Inadmissible)) throw thrown
    return abort({ reason: thrown.code, detail: thrown.message, path: thrown.path })
  }
}

export function notEnrolled(key: string): string {
  return `key ${key} is not enrolled, or has been revoked`
}

function abort(objection: Objection, executed?: Executed): Verdict {
  return { type: 'abort', objection, executed }
}

/** The executor fails a call before this does. What passed here unchecked could not be read back from the disk. */
function checkSize(effects: Effects): void {
  const isLong = ([key]: readonly [string, ...unknown[]]): boolean => key.length > LIMITS.keyLength
  if (
    effectsLength(effects) > 1.5 * LIMITS.effectsLength ||
    ruleLength(effects.rule) > LIMITS.ruleLength ||
    effects.reads.some(isLong) ||
    effects.writes.some(isLong)
  ) {
    throw new Inadmissible(
      'limit',
      `the effects exceed ${LIMITS.effectsLength} characters, their rule ${LIMITS.ruleLength}, or a key ${LIMITS.keyLength}`,
    )
  }
}
