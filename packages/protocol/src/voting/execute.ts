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
import { Inadmissible, type Execution, type Executor, type Principal } from '../execution/executor.js'
import type { Workspace } from '../state/workspace.js'
import { idempotencyMarkerKey, markerKey } from '../storage/layout.js'
import type { Contents, Executed } from './life.js'

export interface Objection {
  reason: AbortReason
  detail?: string
  path?: string
}

export function withDigest(id: AttemptId, effects: Effects): Executed {
  const opening = openEffects(id, effects)
  return { effects, opening, digest: digestOf(opening) }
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
  { attempt, transactionId }: Contents,
  workspace: Workspace,
  sealedUs: number,
): Objection | { executed: Executed; execution: Execution; caller: Principal } {
  const { intent } = attempt
  if (workspace.guard(markerKey(transactionId), intent.earliestUs <= sealedUs))
    return { reason: 'duplicate', detail: transactionId }
  const caller = executor.identify(intent.caller, workspace, committee)
  if (!caller) return { reason: 'unauthorized', detail: notEnrolled(intent.caller) }
  const once = intent.idempotency && idempotencyMarkerKey(caller.id, intent.idempotency)
  const earlier = once && workspace.guard(once)
  if (earlier) return { reason: 'duplicate', detail: JSON.parse(earlier.value) as string }

  const timeMs = Math.floor(attempt.timeUs / 1000)
  const request = { id: transactionId, caller: intent.caller, calls: intent.calls, timeMs, committee, network }
  const execution = executor.execute(request, caller, workspace)
  const { outcome, events, rule } = execution
  if (once) workspace.put(once, JSON.stringify(transactionId))
  const { reads, ranges } = workspace.basis()
  const effects = { caller: caller.id, reads, ranges, writes: workspace.writes(), events, outcome, rule }
  checkSize(effects)
  return { executed: withDigest(id, effects), execution, caller }
}

export function notEnrolled(key: string): string {
  return `key ${key} is not enrolled, or has been revoked`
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
