import { effectsLength, LIMITS, ruleLength, type Committee, type Effects, type Hex } from '@psephos/core'
import {
  Inadmissible,
  type Budget,
  type Execution,
  type Executor,
  type Principal,
  type Range,
} from '../execution/executor.js'
import { Suspension } from '../state/suspension.js'
import type { Workspace } from '../state/workspace.js'
import { EPOCH_KEY, idempotencyMarkerKey, markerKey } from '../storage/layout.js'
import type { Contents } from './life.js'
import { linkedCallsOf, objectionTo } from './parts.js'
import type { Objection } from './votes.js'

/** The ranges past which a run goes to the disk, and looks no further ahead. */
const MAX_WANTED = 256

export interface Setting {
  executor: Executor
  network: Hex
  committee: Committee
  /** The disk has nothing after this time. */
  sealedUs: number
}

export interface Ran {
  effects: Effects
  execution: Execution
  caller: Principal
}

/** What a replica adds to the execution of each intent. */
export interface Observer {
  /** Sees the workspace as it was before the intent, through `committed`. */
  ran(index: number, ran: Ran): void
  held(index: number): void
  /** Is told what each intent cost, however it ended. */
  isFullAfter(budgets: readonly Budget[], effects: Effects | undefined): boolean
}

/**
 * The part of a vote that every replica, and every audit, must reach alike. With no objection, it has the effects of
 * every intent.
 * @throws Suspension
 */
export function execute(
  setting: Setting,
  contents: Contents,
  workspace: Workspace,
  observer?: Observer,
): { effects: Effects[]; objections: Objection[] } {
  const { ids } = contents
  const effects: Effects[] = []
  const objections: Objection[] = []
  const seen = new Set<Hex>()
  /** Once one intent lacks rows, the rest run only to learn what they lack, so that one trip to the disk serves all. */
  const wanted: Range[] = []
  for (let index = 0, isFull = false; index < ids.length; index++, workspace.nextIntent()) {
    if (isFull) {
      objections.push({ reason: 'split', index })
      break
    }
    const budgets: Budget[] = []
    let own: Effects | undefined
    try {
      const isRepeat = seen.size === seen.add(ids[index]!).size
      const ran = isRepeat
        ? ({ reason: 'duplicate', detail: ids[index] } as const)
        : executeIntent(setting, contents, index, workspace, budgets)
      if ('reason' in ran) objections.push({ ...ran, index })
      else {
        effects.push((own = ran.effects))
        if (wanted.length === 0) observer?.ran(index, ran)
      }
    } catch (thrown) {
      workspace.rollback()
      if (thrown instanceof Inadmissible)
        objections.push({ reason: thrown.code, detail: thrown.message, path: thrown.path, index })
      else if (!(thrown instanceof Suspension)) throw thrown
      else if ('prefetch' in thrown.cause) wanted.push(thrown.cause.prefetch, ...(thrown.cause.ahead ?? []))
      else if (wanted.length > 0) break
      else {
        observer?.held(index)
        throw thrown
      }
    }
    // Nothing commits after a change of membership.
    const endsEpoch = own?.writes.some(([key]) => key === EPOCH_KEY)
    isFull = observer?.isFullAfter(budgets, own) || endsEpoch || wanted.length >= MAX_WANTED
  }
  if (wanted.length === 0) return { effects, objections }
  const [prefetch, ...ahead] = new Map(wanted.map((range) => [JSON.stringify(range), range])).values()
  throw new Suspension({ prefetch: prefetch!, ahead })
}

/** @throws Suspension, Inadmissible */
function executeIntent(
  { executor, network, committee, sealedUs }: Setting,
  { attempt, ids }: Contents,
  index: number,
  workspace: Workspace,
  budgets: Budget[],
): Objection | Ran {
  const id = ids[index]!
  const { intent } = attempt.intents[index]!
  if (workspace.guard(markerKey(id), intent.earliestUs <= sealedUs) !== undefined)
    return { reason: 'duplicate', detail: id }
  const caller = executor.identify(intent.caller, workspace, committee)
  if (!caller) return { reason: 'unauthorized', detail: notEnrolled(intent.caller) }
  const once = intent.idempotency && idempotencyMarkerKey(caller.id, intent.idempotency)
  const earlier = once && workspace.guard(once)
  if (earlier) return { reason: 'duplicate', detail: JSON.parse(earlier) as string }

  const linked = intent.parts && linkedCallsOf(id, intent, workspace)
  if (linked && !Array.isArray(linked)) return linked
  const timeMs = Math.floor(attempt.timeUs / 1000)
  const execution = executor.execute(
    { id, caller: intent.caller, calls: intent.calls, timeMs, committee, network, linked, budgets },
    caller,
    workspace,
  )
  const { outcome, events, rule } = execution
  // The other parts must not commit beside one that did nothing.
  if (linked && outcome.type !== 'returned') {
    workspace.rollback()
    return objectionTo(outcome)
  }
  if (once) workspace.put(once, JSON.stringify(id))
  const { reads, ranges } = workspace.basis()
  const effects = { caller: caller.id, reads, ranges, writes: workspace.writes(), events, outcome, rule }
  checkSize(effects)
  return { effects, execution, caller }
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
