import { effectsLength, isSpanning, LIMITS, ruleLength, type AttemptId } from '@psephos/core'
import type { Context } from '../context.js'
import type { LinkedShards } from '../shards/linked-shards.js'
import type { Archive } from '../storage/archive.js'
import type { Versions } from '../state/versions.js'
import type { Marks } from '../state/marks.js'
import type { Priority } from './priority.js'
import type { ConditionalVotes } from './conditional-votes.js'
import { type Opinion, type Executor } from '../execution/executor.js'
import { SHARDS_KEY } from '../execution/shards.js'
import { Workspace, type Assumptions } from '../state/workspace.js'
import { markerKey } from '../storage/layout.js'
import { execute, type Ran } from './execute.js'
import type { Contents, Executed, Queued } from './life.js'
import { voteFor, type Objection } from './votes.js'

export type Evaluation =
  | { type: 'commit'; executed: Executed; workspace: Workspace }
  /** With effects, if every intent has some. */
  | { type: 'abort'; objections: Objection[]; executed?: Executed | undefined }
  | { type: 'pending'; onAnswer(resume: () => void): void }

type Pending = Extract<Opinion, { verdict: 'pending' }>

interface Needs extends Context {
  archive: Pick<Archive, 'sealed'>
  versions: Versions
  marks: Pick<Marks, 'isReadSince'>
  executor: Executor
  shards: Pick<LinkedShards, 'mayVoteOn'>
  priority: Pick<Priority, 'isBarred' | 'overtaken'>
  conditionalVotes: Pick<ConditionalVotes, 'isReadAfter'>
}

/** Executes an attempt, asks the policy and checks its writes, changing nothing (docs/protocol.md, "Voting", steps 2 to 4). */
export class Evaluator {
  constructor(private readonly needs: Needs) {}

  /** @throws Suspension */
  evaluate({ contents, task }: Queued, assumptions: Assumptions): Evaluation {
    const { versions, executor, archive, priority, peers, verifier } = this.needs
    const workspace = new Workspace(versions, task.id, task.prefetches, true, assumptions)
    task.waitsFor = []
    if (workspace.isEpochOver()) return { type: 'abort', objections: [{ reason: 'epoch' }] }
    const own: Objection[] = []
    const pending = new Map<number, Pending>()
    const used = { fuel: 0, effectsLength: 0, rulesLength: 0 }
    const setting = {
      executor,
      network: verifier.network,
      committee: peers.committee,
      sealedUs: archive.sealed.throughUs,
    }
    const { effects, objections } = execute(setting, contents, workspace, {
      held: (index) => (task.waitsFor = [index]),
      ran: (index, ran) => {
        const { effects, execution } = ran
        // The policy comes first, so that only writes which it approves can earn a reservation.
        const opinion = effects.outcome.type === 'failed' ? undefined : execution.opinion(workspace.committed())
        if (opinion?.verdict === 'pending') pending.set(index, opinion)
        else if (opinion?.verdict === 'reject') own.push({ reason: 'policy', detail: opinion.reason, index })
        else {
          const overtaken = this.#overtakenOn(contents, index, ran, task.id)
          if (overtaken !== undefined) own.push({ reason: 'conflict', path: overtaken, index })
          if (overtaken !== undefined) priority.overtaken(contents.ids[index]!, effects.writes)
        }
      },
      isFullAfter: (budgets, effects) => {
        for (const budget of budgets) used.fuel += budget.used
        if (effects) used.effectsLength += effectsLength(effects)
        if (effects?.rule) used.rulesLength += ruleLength(effects.rule)
        return (
          used.fuel >= LIMITS.bundleFuel ||
          used.effectsLength >= LIMITS.bundleEffectsLength ||
          used.rulesLength >= LIMITS.ruleLength / 2
        )
      },
    })
    if (isSpanning(task.id) && own.length + objections.length === 0 && !this.#maySpan(task.id))
      own.push({ reason: 'unheard' })
    const executed = (): Executed => voteFor({ attempt: contents.attempt, effects })
    if (own.length + objections.length > 0) {
      return {
        type: 'abort',
        objections: [...own, ...objections],
        executed: effects.length === contents.ids.length ? executed() : undefined,
      }
    }
    if (pending.size === 0) return { type: 'commit', executed: executed(), workspace }
    task.waitsFor = [...pending.keys()]
    return { type: 'pending', onAnswer: (resume) => afterAll([...pending.values()], resume) }
  }

  /** The links that it read must be sealed. After an unlink, one that is not would leave home undialled for ever. */
  #maySpan(id: AttemptId): boolean {
    const { versions, shards } = this.needs
    return versions.writersOf(SHARDS_KEY, id).length === 0 && shards.mayVoteOn(id)
  }

  /**
   * The key, or for its marker nothing. It never waits for a higher timestamp, so a write that a later reader has
   * missed can only abort.
   */
  #overtakenOn({ attempt, ids }: Contents, index: number, { effects, caller }: Ran, id: AttemptId): string | undefined {
    const { marks, conditionalVotes, priority } = this.needs
    const isOvertaken = (key: string): boolean =>
      marks.isReadSince(key, attempt.timeUs) || conditionalVotes.isReadAfter(key, id)
    const write = effects.writes.find(([key]) => isOvertaken(key) || priority.isBarred(caller, key, ids[index]!))
    return write ? write[0] : isOvertaken(markerKey(ids[index]!)) ? '' : undefined
  }
}

function afterAll(opinions: readonly Pending[], resume: () => void): void {
  let awaited = opinions.length
  for (const opinion of opinions) opinion.onAnswer(() => --awaited === 0 && resume())
}
