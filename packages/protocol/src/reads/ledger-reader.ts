import { idAfter, type AttemptId, type Committee, type Hex, type Transaction } from '@psephos/core'
import type { Context } from '../context.js'
import type { Executor } from '../execution/executor.js'
import type { DecisionLog } from '../recovery/decision-log.js'
import type { CommittedState } from '../state/committed-state.js'
import { Prefetches } from '../state/prefetch.js'
import type { Scheduler } from '../state/scheduler.js'
import type { Versions } from '../state/versions.js'
import { Workspace } from '../state/workspace.js'
import type { Archive, Place } from '../storage/archive.js'
import type { Evidence } from '../storage/evidence.js'
import type { History } from '../storage/history.js'
import type { ReplicaTime } from '../time/replica-time.js'
import type { Attempts } from '../voting/attempts.js'

/** What it shows as it is. */
interface Shown extends Pick<Context, 'clock' | 'log'> {
  readonly archive: Omit<Archive, 'append' | 'advance'>
  readonly history: History
  readonly evidence: Omit<Evidence, 'keepRejection' | 'keepEquivocation'>
  readonly state: CommittedState
  /** Those above the seal. */
  readonly attempts: Pick<Attempts, 'all' | 'isSealed' | 'writersOf' | 'committed'>
  readonly executor: Executor
}

/** All that a replica lets its node, the test kit and its read services see. Nothing here changes it. */
export interface LedgerReader extends Shown {
  /** The node key. */
  readonly key: Hex
  readonly network: Hex
  readonly committee: Committee
  /** A committed transaction, and its place once it is sealed. */
  find(id: Hex): { transaction: Transaction; place: Place | undefined } | undefined
  isLoggedAsCommitted(attempt: AttemptId): boolean
  sealedValue(key: string): string | undefined
  /** Waits for the replica's time. A read that ran early would pull forward the attempts that wait for theirs. */
  until(timeUs: number): Promise<void>
  /** Runs a step as an attempt at that time would, leaving no marks and no writes. */
  runAt<T>(timeUs: number, step: (workspace: Workspace) => T): Promise<T>
}

interface Needs extends Shown, Pick<Context, 'peers' | 'verifier'> {
  versions: Versions
  scheduler: Pick<Scheduler, 'run'>
  time: Pick<ReplicaTime, 'nowUs'>
  decisionLog: Pick<DecisionLog, 'loggedOf'>
}

export function createLedgerReader({
  versions,
  scheduler,
  time,
  decisionLog,
  peers,
  verifier,
  ...shown
}: Needs): LedgerReader {
  const { archive, attempts, clock } = shown
  return {
    ...shown,
    key: peers.key,
    network: verifier.network,
    get committee() {
      return peers.committee
    },
    find(id) {
      const place = archive.placeOf(id)
      const transaction = place ? archive.transactionAt(place) : attempts.committed(id)
      return transaction && { transaction, place }
    },
    isLoggedAsCommitted(attempt) {
      const statement = decisionLog.loggedOf(attempt)?.statement
      return statement?.type === 'logged' && statement.digest !== null
    },
    sealedValue: (key) => versions.sealed.get(key)?.value,
    async until(timeUs) {
      const earlyMs = (timeUs - (time.nowUs() ?? timeUs)) / 1000
      if (earlyMs > 1) await new Promise<void>((resolve) => clock.after(earlyMs, resolve))
    },
    runAt(timeUs, step) {
      const [id, prefetches] = [idAfter(timeUs), new Prefetches(versions.sealed)]
      return scheduler.run(id, prefetches, () => step(new Workspace(versions, id, prefetches)))
    },
  }
}
