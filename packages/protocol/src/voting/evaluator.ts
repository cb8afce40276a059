import { timeOf } from '@psephos/core'
import type { Context } from '../context.js'
import type { Archive } from '../storage/archive.js'
import type { Versions } from '../state/versions.js'
import type { Marks } from '../state/marks.js'
import type { Priority } from './priority.js'
import type { ConditionalVotes } from './conditional-votes.js'
import { Inadmissible, type Opinion, type Executor } from '../execution/executor.js'
import { Workspace, type Assumptions } from '../state/workspace.js'
import { markerKey } from '../storage/layout.js'
import { execute, type Objection } from './execute.js'
import type { Executed, Queued } from './life.js'

export type Evaluation =
  | { type: 'commit'; executed: Executed; workspace: Workspace }
  /** With effects, if it got that far. */
  | { type: 'abort'; objection: Objection; executed?: Executed }
  | { type: 'pending'; onAnswer(resume: () => void): void }

interface Needs extends Context {
  archive: Pick<Archive, 'sealed'>
  versions: Versions
  marks: Pick<Marks, 'isReadSince'>
  executor: Executor
  priority: Pick<Priority, 'isBarred'>
  conditionalVotes: Pick<ConditionalVotes, 'isReadAfter'>
}

/** Executes an attempt, asks the policy and checks its writes, changing nothing (docs/protocol.md, "Voting", steps 2 to 4). */
export class Evaluator {
  constructor(private readonly needs: Needs) {}

  /** @throws Suspension */
  evaluate({ contents, task: { id, prefetches } }: Queued, assumptions: Assumptions): Evaluation {
    const { versions, executor, marks, conditionalVotes, priority, archive, peers, verifier } = this.needs
    const { transactionId } = contents
    const workspace = new Workspace(versions, id, prefetches, true, assumptions)
    try {
      if (workspace.isEpochOver()) return abort({ reason: 'epoch' })
      const run = execute(
        executor,
        verifier.network,
        peers.committee,
        id,
        contents,
        workspace,
        archive.sealed.throughUs,
      )
      if ('reason' in run) return abort(run)
      const { executed, execution, caller } = run
      const { outcome, writes } = executed.effects

      // The policy comes first, so that only writes which it approves can earn a reservation.
      const opinion: Opinion =
        outcome.type === 'failed'
          ? { verdict: 'approve' }
          : execution.opinion(new Workspace(versions, id, prefetches, false, assumptions))
      if (opinion.verdict === 'pending') return { type: 'pending', onAnswer: (resume) => opinion.onAnswer(resume) }
      if (opinion.verdict === 'reject') return abort({ reason: 'policy', detail: opinion.reason }, executed)

      // It never waits for a higher timestamp, so a write that a later reader has missed can only abort.
      const timeUs = timeOf(id)
      const isOvertaken = (key: string): boolean =>
        marks.isReadSince(key, timeUs) || conditionalVotes.isReadAfter(key, id)
      const overtaken = writes.find(([key]) => isOvertaken(key) || priority.isBarred(caller, key, transactionId))
      if (overtaken || isOvertaken(markerKey(transactionId)))
        return abort({ reason: 'conflict', path: overtaken?.[0] }, executed)
      return { type: 'commit', executed, workspace }
    } catch (thrown) {
      if (!(thrown instanceof Inadmissible)) throw thrown
      return abort({ reason: thrown.code, detail: thrown.message, path: thrown.path })
    }
  }
}

function abort(objection: Objection, executed?: Executed): Evaluation {
  return { type: 'abort', objection, executed }
}
