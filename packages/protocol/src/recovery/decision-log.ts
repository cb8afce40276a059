import {
  areOnAttempt,
  isHome,
  isJustified,
  isSignedByMember,
  mayBeOf,
  timeOf,
  votesLength,
  type AttemptId,
  type Decision,
  type Hex,
  type Signed,
  type StatementOf,
  type Vote,
} from '@psephos/core'
import type { Link } from '../host.js'
import type { Context } from '../context.js'
import type { Promises } from '../storage/promises.js'
import type { ReplicaTime } from '../time/replica-time.js'
import type { FloodBudgets } from '../admission/floods.js'
import type { Readiness } from '../voting/readiness.js'
import type { Attempts } from '../voting/attempts.js'
import type { Equivocations } from '../voting/equivocations.js'
import type { Replies } from '../voting/replies.js'
import type { JournalEntry, Journal } from '../storage/journal.js'
import type { AttemptRecord, Role } from '../voting/record.js'
import type { Entry, MessageOf } from '../wire/messages.js'
import type { Backing, Elect, FallbackRule, Proposal, Scope } from './fallback-rule.js'
import { leaderOf } from './leaders.js'
import { lockedBy, LOCKS, lockViewOf } from './locks.js'
import { MAJORITY } from './majority.js'

/** A view lasts one takeover timeout longer than the one before, up to this many. */
const MAX_VIEW_TIMEOUTS = 16
const MAX_LISTENERS = 300

/** A replica's logged decision on one attempt, which with locks is its lock, and the view that it is in. */
export interface Logged {
  statement: Entry['statement']
  signed?: Entry
  /** What is behind a lock, and for a strict commit the votes that met its rule. */
  backing: Backing
  /** Its latest prepare, with the votes that a strict commit needs. */
  prepared: { prepare: StatementOf<'prepare'>; votes: readonly Vote[]; signed?: Signed<'prepare'> } | undefined
  /** The votes that it was first shown. */
  seen: readonly Vote[]
  enteredViewUs: number
  /** Who invoked the fallback, and wants to hear its result. */
  listeners: Set<Link>
}

interface Needs extends Context {
  journal: Pick<Journal, 'append'>
  promises: Pick<Promises, 'closedUs'>
  time: Pick<ReplicaTime, 'nowUs'>
  floods: Pick<FloodBudgets, 'excuse'>
  readiness: Pick<Readiness, 'maySign'>
  attempts: Pick<Attempts, 'isSealed' | 'get' | 'ensureFor'>
  equivocations: Pick<Equivocations, 'compare'>
  replies: Pick<Replies, 'maySee' | 'sealed' | 'tellDecided'>
}

/** The slow path and its per-attempt fallback, on the replica's side (docs/protocol.md, "Recovery"). */
export class DecisionLog {
  readonly #logged = new Map<AttemptId, Logged>()
  /** As a leader: each member's latest entry. */
  readonly #elections = new WeakMap<AttemptRecord, { elects: Map<Hex, Elect>; proposal?: Proposal }>()

  constructor(private readonly needs: Needs) {}

  loggedOf(attempt: AttemptId): Readonly<Logged> | undefined {
    return this.#logged.size > 0 ? this.#logged.get(attempt) : undefined
  }

  restore(entries: readonly JournalEntry[]): void {
    for (const entry of entries) {
      if (this.needs.attempts.isSealed(entry.attempt)) continue
      if (entry.type === 'logged') this.#enter(entry.entry, entry)
      else if (entry.type === 'prepare') this.#logged.get(entry.attempt)!.prepared = entry
    }
  }

  forget(throughUs: number): void {
    for (const attempt of this.#logged.keys()) if (timeOf(attempt) <= throughUs) this.#logged.delete(attempt)
  }

  /** Whoever logged a decision and then certified it may have been shown two votes by one member. */
  compare(attempt: AttemptId, votes: readonly Vote[]): void {
    const logged = this.loggedOf(attempt)
    if (logged) this.needs.equivocations.compare(logged.seen, votes)
  }

  /** The first justified decision is the one that it takes up. With prepares, any may be logged. */
  log(link: Link, request: MessageOf<'log'>): void {
    const { attempts, verifier, peers } = this.needs
    const { attempt, digest, strict, votes, byDriver } = request
    const driver = attempts.get(attempt)?.contents?.attempt.byDriver.signature.signer
    const isDriver =
      driver !== undefined &&
      byDriver?.statement.attempt === attempt &&
      byDriver.statement.digest === digest &&
      verifier.isSignedBy(byDriver, driver)
    const role = isDriver ? 'driver' : 'helper'
    if (!this.#isOpen(link, attempt, role)) return
    if (request.prepares?.length) this.#lock(link, request)
    else if (this.#logged.has(attempt)) this.compare(attempt, votes)
    else if (isDriver || this.#isTakenOver(attempt)) {
      const decision = { digest, strict }
      if (!isJustified(attempt, decision, votes, peers.committee, verifier)) return
      if (!attempts.ensureFor(link.remoteKey, attempt)) return
      this.#accept(attempt, decision, this.#rule.openingViewOf(decision), votes).seen = votes
    }
    this.acknowledge(attempt, link, role)
  }

  /** Tells what it has prepared in this view, and what it has logged, if anything. */
  acknowledge(attempt: AttemptId, link: Link, role: Role): void {
    const { replies, peers } = this.needs
    const logged = this.loggedOf(attempt)
    if (!logged) return
    const { statement, backing, prepared } = logged
    const isPending = prepared?.prepare.view === statement.current && lockViewOf(logged) < statement.current
    if (isPending && replies.maySee(link, role, prepared.votes)) {
      const prepare = (prepared.signed ??= peers.sign(prepared.prepare))
      peers.send(link, { type: 'prepared', prepare, votes: prepared.votes })
    }
    const votes = statement.type === 'logged' && statement.strict ? backing.votes : []
    if (replies.maySee(link, role, votes))
      peers.send(link, { type: 'logged', logged: { entry: this.#entryOf(logged), votes } })
  }

  /** Moves to the view that the entries call for, and gives its leader this replica's entry. */
  invoke(link: Link, { attempt, entries, votes = [] }: MessageOf<'invoke'>): void {
    const { attempts, verifier, counters, peers } = this.needs
    if (!this.#isOpen(link, attempt, 'helper') || !this.#isTakenOver(attempt)) return
    let logged = this.#logged.get(attempt)
    const isLocked = logged?.statement.type === 'logged'
    if (!isLocked && !this.#rule.mayJoinUnlocked(this.#scopeOf(attempt), votes)) return
    if (!areOnAttempt(attempt, entries, peers.committee, verifier)) return
    if (!logged && !attempts.ensureFor(link.remoteKey, attempt)) return

    const view = this.#viewAfter(logged, entries)
    if (!logged || view > logged.statement.current) {
      counters.fallbacks++
      logged = this.#moveTo(attempt, view)
    }
    if (logged.listeners.size < MAX_LISTENERS) logged.listeners.add(link)
    this.acknowledge(attempt, link, 'helper')
    const { prepares, votes: shown } = isLocked ? logged.backing : { votes, prepares: undefined }
    const elect = { type: 'elect', logged: { entry: this.#entryOf(logged), votes: shown }, prepares } as const
    peers.sendTo(this.#leaderOf(attempt, view), elect)
  }

  elect(link: Link, elect: Elect): void {
    const { attempts, verifier, peers } = this.needs
    const { entry } = elect.logged
    const { attempt, current: view } = entry.statement
    const rule = this.#rule
    if (!this.#isOpen(link, attempt, 'helper') || !this.#isTakenOver(attempt) || view < rule.firstLedView) return
    if (this.#leaderOf(attempt, view) !== peers.key || entry.signature.signer !== link.remoteKey) return
    if (!isSignedByMember(entry, peers.committee, verifier) || !rule.isUsable(this.#scopeOf(attempt), elect)) return

    const record = attempts.ensureFor(link.remoteKey, attempt)
    if (!record) return
    const election = this.#elections.get(record) ?? { elects: new Map<Hex, Elect>() }
    this.#elections.set(record, election)
    if (election.proposal?.view === view) return peers.send(link, election.proposal)
    election.elects.set(link.remoteKey, elect)
    const inView = [...election.elects.values()].filter(({ logged }) => logged.entry.statement.current === view)
    if (inView.length < peers.committee.quorums.live) return
    const entries = inView.map(({ logged }) => logged.entry)
    election.proposal = { type: 'propose', attempt, view, entries, ...rule.backingOf(peers.committee, inView) }
    peers.broadcast(election.proposal)
  }

  /** One decision for each view, and none for a view that this replica has left. */
  propose(link: Link, proposal: Proposal): void {
    const { attempts, verifier, peers } = this.needs
    const { attempt, view, entries, votes } = proposal
    if (!this.#isOpen(link, attempt, 'helper') || view < this.#rule.firstLedView) return
    if (link.remoteKey !== this.#leaderOf(attempt, view) || !this.#mayLog(attempt, view)) return
    if (this.#logged.get(attempt)?.prepared?.prepare.view === view) return
    const isElection =
      entries.length >= peers.committee.quorums.live && entries.every(({ statement }) => statement.current === view)
    if (!isElection || !areOnAttempt(attempt, entries, peers.committee, verifier)) return
    const decision = this.#rule.decisionOf(this.#scopeOf(attempt), proposal)
    if (!decision || !attempts.ensureFor(link.remoteKey, attempt)) return
    const { listeners } = this.#accept(attempt, decision, view, votes)
    for (const listener of listeners) this.acknowledge(attempt, listener, 'helper')
  }

  get #rule(): FallbackRule {
    return this.needs.peers.committee.quorums.hasLocks ? LOCKS : MAJORITY
  }

  #scopeOf(attempt: AttemptId): Scope {
    return { attempt, committee: this.needs.peers.committee, verifier: this.needs.verifier }
  }

  #mayLog(attempt: AttemptId, view: number): boolean {
    const logged = this.#logged.get(attempt)
    return !logged || (view > lockViewOf(logged) && view >= logged.statement.current)
  }

  /** f+1 in a later view include a correct replica. n-t in this one, for long enough, show that its leader failed. */
  #viewAfter(logged: Logged | undefined, entries: readonly Entry[]): number {
    const { clock, timing, peers } = this.needs
    const { oneCorrect, live } = peers.committee.quorums
    const { firstLedView } = this.#rule
    const views = entries.map(({ statement }) => statement.current).sort((a, b) => b - a)
    // A view with no leader has none to fail, so leaving it takes no proof.
    const shown = Math.max(firstLedView, views[oneCorrect - 1] ?? 0)
    if (!logged || shown > logged.statement.current) return shown
    const { current } = logged.statement
    const timeoutUs = Math.min(current - firstLedView + 1, MAX_VIEW_TIMEOUTS) * timing.takeoverMs * 1000
    const hasFailed = views[live - 1] === current && clock.monotonicUs() - logged.enteredViewUs >= timeoutUs
    return hasFailed ? current + 1 : current
  }

  /** The decision is justified in this view. */
  #accept(attempt: AttemptId, { digest, strict }: Decision, view: number, justification: readonly Vote[]): Logged {
    const { floods, journal } = this.needs
    const rule = this.#rule
    const votes = strict || rule.needsVotes(view) ? justification : []
    floods.excuse(votesLength(justification))
    if (!rule.needsPrepares(view))
      return this.#write({ type: 'logged', attempt, digest, strict, view, current: view }, { votes })
    const known = this.#logged.get(attempt)
    const logged = known?.statement.current === view ? known : this.#moveTo(attempt, view)
    logged.prepared = { prepare: { type: 'prepare', attempt, digest, strict, view }, votes }
    journal.append({ type: 'prepare', attempt, ...logged.prepared })
    return logged
  }

  /** Logs what a commit quorum has prepared, whatever this replica did. */
  #lock(link: Link, request: MessageOf<'log'>): void {
    const { attempt, votes, prepares } = request
    const { view } = prepares![0]!.statement
    if (!this.#rule.needsPrepares(view) || !this.#mayLog(attempt, view)) return
    const decision = lockedBy(this.#scopeOf(attempt), view, request)
    if (!decision || !this.needs.attempts.ensureFor(link.remoteKey, attempt)) return
    this.needs.floods.excuse(votesLength(votes))
    const backing = { votes: decision.strict ? votes : [], prepares }
    this.#write({ type: 'logged', attempt, ...decision, view, current: view }, backing)
  }

  /** Whether the attempt is still this replica's to decide. If not, it says what it knows instead. */
  #isOpen(link: Link, attempt: AttemptId, role: Role): boolean {
    const { attempts, readiness, replies, peers, verifier } = this.needs
    if (!readiness.maySign || !isHome(attempt, verifier.network)) return false
    const certificate = attempts.get(attempt)?.certificate
    if (attempts.isSealed(attempt)) replies.sealed(link, 'helper', attempt)
    else if (certificate) replies.tellDecided(certificate, link, role)
    else return mayBeOf(attempt, verifier.network, peers.committee.epoch)
    return false
  }

  #leaderOf(attempt: AttemptId, view: number): Hex {
    return leaderOf(attempt, view - this.#rule.firstLedView + 1, this.needs.peers.committee.members, this.needs.timing)
  }

  #isTakenOver(attempt: AttemptId): boolean {
    const { time, timing, promises } = this.needs
    return timeOf(attempt) <= Math.max(promises.closedUs, (time.nowUs() ?? 0) - timing.takeoverMs * 1000)
  }

  #moveTo(attempt: AttemptId, current: number): Logged {
    const { statement = { type: 'unlocked', attempt }, backing = { votes: [] } } = this.#logged.get(attempt) ?? {}
    this.needs.floods.excuse(votesLength(backing.votes))
    return this.#write({ ...statement, current }, backing)
  }

  #write(statement: Entry['statement'], { votes, prepares }: Backing): Logged {
    this.needs.journal.append({ type: 'logged', attempt: statement.attempt, entry: statement, votes, prepares })
    return this.#enter(statement, { votes, prepares })
  }

  #enter(statement: Entry['statement'], backing: Backing): Logged {
    const { seen = backing.votes, prepared, listeners = new Set<Link>() } = this.#logged.get(statement.attempt) ?? {}
    const logged = { statement, backing, prepared, seen, listeners, enteredViewUs: this.needs.clock.monotonicUs() }
    this.#logged.set(statement.attempt, logged)
    return logged
  }

  #entryOf(logged: Logged): Entry {
    return (logged.signed ??= this.needs.peers.sign(logged.statement))
  }
}
