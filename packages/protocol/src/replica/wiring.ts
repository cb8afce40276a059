import type { Committee } from '@psephos/core'
import { Downloads } from '../admission/downloads.js'
import { FloodBudgets } from '../admission/floods.js'
import { Gate } from '../admission/gate.js'
import { HeldBodies } from '../admission/held-bodies.js'
import type { Quota } from '../admission/quota.js'
import { Room } from '../admission/room.js'
import { StrangerBudgets } from '../admission/strangers.js'
import type { Context } from '../context.js'
import type { Executor } from '../execution/executor.js'
import { Health } from '../health/health.js'
import { Participation } from '../health/participation.js'
import type { Cancel } from '../host.js'
import { createLedgerReader } from '../reads/ledger-reader.js'
import { Reader, type ReadService } from '../reads/reader.js'
import { DecisionLog } from '../recovery/decision-log.js'
import { Recovery } from '../recovery/recovery.js'
import { CatchUp } from '../sealing/catch-up.js'
import { Checkpointer } from '../sealing/checkpointer.js'
import { Closer } from '../sealing/closer.js'
import type { SealingEvent } from '../sealing/events.js'
import { Reports } from '../sealing/reports.js'
import { Sealer } from '../sealing/sealer.js'
import { StateHashes } from '../sealing/state-hashes.js'
import { LinkedShards, type ShardsEvent } from '../shards/linked-shards.js'
import { SnapshotSource } from '../snapshots/source.js'
import { CommittedState } from '../state/committed-state.js'
import { Marks } from '../state/marks.js'
import { Scheduler } from '../state/scheduler.js'
import type { SealedState } from '../state/sealed-state.js'
import { Versions } from '../state/versions.js'
import type { Archive } from '../storage/archive.js'
import { Evidence } from '../storage/evidence.js'
import { History } from '../storage/history.js'
import { Journal, type JournalEntry } from '../storage/journal.js'
import { Promises } from '../storage/promises.js'
import type { Storage } from '../storage/storage.js'
import { ReplicaTime } from '../time/replica-time.js'
import { Admitter } from '../voting/admitter.js'
import { Attempts } from '../voting/attempts.js'
import { ConditionalVotes } from '../voting/conditional-votes.js'
import { Decisions } from '../voting/decisions.js'
import { Equivocations } from '../voting/equivocations.js'
import { Evaluator } from '../voting/evaluator.js'
import type { VotingEvent } from '../voting/events.js'
import { Priority } from '../voting/priority.js'
import { Readiness, type DiskOrigin } from '../voting/readiness.js'
import { Replies } from '../voting/replies.js'
import { restoreVotes } from '../voting/restore.js'
import { ShardRequests } from '../voting/shard-requests.js'
import { Voter } from '../voting/voter.js'

/** What a replica's watchers hear. */
export type ReplicaEvent =
  Exclude<SealingEvent, { type: 'folding' }> | Extract<VotingEvent, { type: 'voted' | 'decided' }> | ShardsEvent

export interface Foundation {
  storage: Storage
  archive: Archive
  sealedState: SealedState
  executor: Executor
  quota: Quota | undefined
  services: Readonly<Record<string, ReadService>>
  origin: DiskOrigin
  publish(event: ReplicaEvent): void
}

export type Parts = ReturnType<typeof wire>

/** Builds a replica from the bottom up. A part is given only parts that are already made, and `emit` for the rest. */
// eslint-disable-next-line @typescript-eslint/explicit-module-boundary-types -- `Parts` is what it returns
export function wire(
  context: Context,
  { storage, archive, sealedState, executor, quota, services, origin, publish }: Foundation,
) {
  const { peers, clock, log } = context

  const journal = new Journal(storage)
  const promises = new Promises(storage, archive)
  const evidence = new Evidence(storage)
  const history = new History(storage)

  const versions = new Versions(sealedState)
  const marks = new Marks()
  const scheduler = new Scheduler({ ...context, versions, emit })
  const state = new CommittedState({ ...context, versions, executor })
  const time = new ReplicaTime({ ...context, archive, promises })

  const shards = new LinkedShards({ ...context, storage, archive, sealedState, emit })
  const room = new Room(context)
  const strangers = new StrangerBudgets(context)
  const floods = new FloodBudgets(context)
  const gate = new Gate({ ...context, state, quota, strangers, floods })
  const heldBodies = new HeldBodies({ ...context, time, gate, floods })
  const downloads = new Downloads({ ...context, archive, state, floods })

  const readiness = new Readiness({ ...context, storage, archive, promises, time }, origin)
  const attempts = new Attempts({ ...context, archive, versions, scheduler, room })
  const equivocations = new Equivocations({ ...context, evidence })
  const replies = new Replies({ ...context, archive, attempts, emit })
  const priority = new Priority({ ...context, versions, state, time, attempts })
  const conditionalVotes = new ConditionalVotes({ ...context, marks, scheduler, time, readiness, attempts, emit })
  const evaluator = new Evaluator({
    ...context,
    archive,
    versions,
    marks,
    executor,
    shards,
    priority,
    conditionalVotes,
  })
  const decisions = new Decisions({
    ...context,
    journal,
    evidence,
    versions,
    scheduler,
    floods,
    readiness,
    attempts,
    replies,
    priority,
    conditionalVotes,
    emit,
  })
  const voter = new Voter({
    ...context,
    journal,
    promises,
    versions,
    marks,
    scheduler,
    state,
    attempts,
    replies,
    conditionalVotes,
    evaluator,
    decisions,
    emit,
  })
  const admitter = new Admitter({
    ...context,
    promises,
    time,
    room,
    gate,
    readiness,
    attempts,
    replies,
    priority,
    voter,
  })

  const shardRequests = new ShardRequests({
    ...context,
    archive,
    promises,
    time,
    readiness,
    attempts,
    replies,
    voter,
    emit,
  })
  const decisionLog = new DecisionLog({
    ...context,
    journal,
    promises,
    time,
    floods,
    readiness,
    attempts,
    equivocations,
    replies,
  })
  const recovery = new Recovery({
    ...context,
    promises,
    scheduler,
    room,
    attempts,
    equivocations,
    decisions,
    decisionLog,
  })

  const reports = new Reports(context)
  const checkpointer = new Checkpointer({
    ...context,
    archive,
    journal,
    sealedState,
    attempts,
    conditionalVotes,
    decisionLog,
    recovery,
    emit,
  })
  const stateHashes = new StateHashes({ ...context, storage, archive })
  const sealer = new Sealer({ ...context, archive, readiness, attempts, recovery, reports, checkpointer })
  const closer = new Closer({ ...context, archive, promises, time, readiness, attempts, voter, reports })
  const catchUp = new CatchUp({
    ...context,
    archive,
    time,
    floods,
    downloads,
    readiness,
    checkpointer,
    stateHashes,
    emit,
  })

  const snapshots = new SnapshotSource({ ...context, storage, archive, downloads })
  const participation = new Participation({ ...context, archive, time })
  const health = new Health({
    ...context,
    storage,
    archive,
    promises,
    time,
    shards,
    room,
    readiness,
    attempts,
    recovery,
    participation,
  })
  const ledger = createLedgerReader({
    ...context,
    archive,
    history,
    evidence,
    versions,
    scheduler,
    state,
    time,
    executor,
    attempts,
    decisionLog,
  })
  const reader = new Reader(
    { ...context, archive, promises, versions, marks, scheduler, state, time, executor, gate, readiness, ledger },
    services,
  )
  let cancelTick: Cancel | undefined

  function restore(entries: readonly JournalEntry[]): void {
    restoreVotes({ ...context, promises, room, attempts, conditionalVotes, voter }, entries)
    decisionLog.restore(entries)
    shards.refresh()
    time.recount()
  }

  /** Runs once a window, just after one becomes due to close. */
  function tick(): void {
    time.tick()
    participation.tick(health.shouldSeal)
    readiness.review()
    health.announce()
    for (const member of readiness.ungreeted) peers.sendTo(member, { type: 'greetMe' })
    if (closer.tick()) sealer.repeat()
    marks.free(promises.closedUs)
    decisions.tick()
    catchUp.tick()
    heldBodies.tick()
    shards.tick()
    cancelTick = clock.after(closer.nextTickMs, tick)
  }

  function stop(): void {
    cancelTick?.()
    recovery.stop()
    sealer.stop()
    snapshots.stop()
  }

  function emit(event: VotingEvent | SealingEvent | ShardsEvent): void {
    switch (event.type) {
      case 'conditionsMet':
        return voter.confirm(event.record)
      case 'conditionFailed':
        return voter.withdraw(event.record)
      case 'awaited':
        return recovery.watch(event.attempt)
      case 'certified':
        recovery.end(event.certificate.attempt)
        return decisionLog.compare(event.certificate.attempt, event.certificate.votes)
      case 'voteSent':
        return decisionLog.acknowledge(event.record.id, event.link, event.role)
      case 'peerBehind':
        return closer.tellSealed(event.link)
      case 'folding':
        return snapshots.reach(event.throughUs - 1)
      case 'block':
        participation.countVotes(event.block.header.throughUs, event.transactions)
        break
      case 'epoch':
        beginEpoch(event.committee)
        break
      case 'sealed':
        closer.forget(event.throughUs)
        sealer.sealed(archive.sealed)
        snapshots.reach(event.throughUs)
        stateHashes.sealed()
        shards.refresh()
        if (readiness.isLost) readiness.review()
    }
    publish(event)
  }

  function beginEpoch({ epoch, members }: Committee): void {
    closer.forget(Infinity)
    sealer.beginEpoch()
    shards.announce()
    time.recount()
    readiness.review()
    for (const { key } of members) {
      const link = key !== peers.key && peers.linkTo(key)
      if (link) closer.introduce(link)
    }
    log.info({ epoch, members: members.map(({ name }) => name) }, 'a new epoch has begun')
  }

  // prettier-ignore
  return {
    ...context, storage, archive, journal, scheduler, time, strangers, floods, downloads, readiness, attempts,
    equivocations, conditionalVotes, decisions, admitter, decisionLog, recovery, reports, stateHashes, sealer, closer,
    catchUp, snapshots, participation, health, ledger, reader, heldBodies, shards, shardRequests, restore, tick, stop,
  }
}
