import {
  ABORT,
  areOnAttempt,
  isJustified,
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
import type { LogEntry, MessageOf } from '../wire/messages.js'
import { isLogEntryValid } from './finisher.js'
import { leaderOf } from './leaders.js'

/** A view lasts one takeover timeout longer than the one before, up to this many. */
const MAX_VIEW_TIMEOUTS = 16
const MAX_LISTENERS = 300

/** A replica's logged decision on one attempt. */
export interface Logged {
  statement: StatementOf<'logged'>
  signed?: Signed<'logged'>
  /** For a strict commit, the votes that met its rule. */
  votes: readonly Vote[]
  /** The votes that it was first shown. */
  seen: readonly Vote[]
  enteredViewUs: number
  /** Who invoked the fallback, and wants to hear its result. */
  listeners: Set<Link>
}

/** The commit that a strict majority logged, or else abort: so a tie aborts. */
function elected(entries: readonly Signed<'logged'>[]): Decision {
  const winner = entries.find(({ statement: { digest, strict } }) => {
    const same = entries.filter(({ statement }) => statement.digest === digest && statement.strict === strict)
    return digest !== null && 2 * same.length > entries.length
  })
  return winner ? { digest: winner.statement.digest, strict: winner.statement.strict } : ABORT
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
  readonly #elections = new WeakMap<AttemptRecord, { entries: Map<Hex, LogEntry>; proposal?: MessageOf<'propose'> }>()

  constructor(private readonly needs: Needs) {}

  loggedOf(attempt: AttemptId): Readonly<Logged> | undefined {
    return this.#logged.size > 0 ? this.#logged.get(attempt) : undefined
  }

  restore(entries: readonly JournalEntry[]): void {
    for (const entry of entries)
      if (entry.type === 'logged' && !this.needs.attempts.isSealed(entry.attempt)) this.#enter(entry.entry, entry.votes)
  }

  forget(throughUs: number): void {
    for (const attempt of this.#logged.keys()) if (timeOf(attempt) <= throughUs) this.#logged.delete(attempt)
  }

  /** Whoever logged a decision and then certified it may have been shown two votes by one member. */
  compare(attempt: AttemptId, votes: readonly Vote[]): void {
    const logged = this.loggedOf(attempt)
    if (logged) this.needs.equivocations.compare(logged.seen, votes)
  }

  /** View 0: the first justified decision is the one logged. */
  log(link: Link, { attempt, digest, strict, votes, byDriver }: MessageOf<'log'>): void {
    const { attempts, verifier, peers } = this.needs
    const driver = attempts.get(attempt)?.contents?.attempt.byDriver.signature.signer
    const isDriver =
      driver !== undefined &&
      byDriver?.statement.attempt === attempt &&
      byDriver.statement.digest === digest &&
      verifier.isSignedBy(byDriver, driver)
    const role = isDriver ? 'driver' : 'helper'
    if (!this.#isOpen(link, attempt, role)) return
    if (this.#logged.has(attempt)) {
      this.compare(attempt, votes)
      return this.acknowledge(attempt, link, role)
    }
    if (!(isDriver || this.#isTakenOver(attempt))) return
    if (!isJustified(attempt, { digest, strict }, votes, peers.committee, verifier)) return
    if (!attempts.ensureFor(link.remoteKey, attempt)) return
    this.#write({ type: 'logged', attempt, digest, strict, view: 0, current: 0 }, votes).seen = votes
    this.acknowledge(attempt, link, role)
  }

  /** Tells what it has logged, if anything. */
  acknowledge(attempt: AttemptId, link: Link, role: Role): void {
    const known = this.loggedOf(attempt)
    if (!known) return
    const logged = this.#entryOf(known)
    if (this.needs.replies.maySee(link, role, logged.votes)) this.needs.peers.send(link, { type: 'logged', logged })
  }

  /** Moves to the view that the entries call for, and gives its leader this replica's logged decision. */
  invoke(link: Link, { attempt, entries }: MessageOf<'invoke'>): void {
    const { verifier, clock, timing, peers } = this.needs
    let logged = this.#logged.get(attempt)
    if (!this.#isOpen(link, attempt, 'helper') || !logged || !this.#isTakenOver(attempt)) return
    if (!areOnAttempt(attempt, entries, peers.committee, verifier)) return
    const { statement, votes, enteredViewUs, listeners } = logged
    if (listeners.size < MAX_LISTENERS) listeners.add(link)

    const views = entries.map((entry) => entry.statement.current).sort((a, b) => b - a)
    const { f, live } = peers.committee.quorums
    const timeoutUs = Math.min(statement.current, MAX_VIEW_TIMEOUTS) * timing.takeoverMs * 1000
    let { current } = statement
    // f+1 in a later view include a correct replica. n-f in this one, for long enough, show that its leader failed.
    // View 0 has no leader to fail, so leaving it takes no proof.
    if ((views[f] ?? 0) > current) current = views[f]!
    else if (current === 0) current = 1
    else if (views[live - 1] === current && clock.monotonicUs() - enteredViewUs >= timeoutUs) current++
    if (current > statement.current) {
      this.needs.counters.fallbacks++
      logged = this.#write({ ...statement, current }, votes)
    }
    this.acknowledge(attempt, link, 'helper')
    peers.sendTo(this.#leaderOf(attempt, current), { type: 'elect', logged: this.#entryOf(logged) })
  }

  elect(link: Link, logged: LogEntry): void {
    const { attempts, verifier, peers } = this.needs
    const { attempt, current: view } = logged.entry.statement
    if (!this.#isOpen(link, attempt, 'helper') || !this.#isTakenOver(attempt) || view === 0) return
    if (this.#leaderOf(attempt, view) !== peers.key || logged.entry.signature.signer !== link.remoteKey) return
    if (!isLogEntryValid(logged, peers.committee, verifier)) return

    const record = attempts.ensureFor(link.remoteKey, attempt)
    if (!record) return
    const election = this.#elections.get(record) ?? { entries: new Map<Hex, LogEntry>() }
    this.#elections.set(record, election)
    if (election.proposal?.view === view) return this.needs.peers.send(link, election.proposal)
    election.entries.set(link.remoteKey, logged)
    const inView = [...election.entries.values()].filter(({ entry }) => entry.statement.current === view)
    if (inView.length < peers.committee.quorums.live) return
    const entries = inView.map(({ entry }) => entry)
    const { digest, strict } = elected(entries)
    const votes =
      inView.find(({ entry }) => strict && entry.statement.strict && entry.statement.digest === digest)?.votes ?? []
    election.proposal = { type: 'propose', attempt, view, entries, votes }
    this.needs.peers.broadcast(election.proposal)
  }

  /** One decision for each view, and none for a view that this replica has left. */
  propose(link: Link, { attempt, view, entries, votes }: MessageOf<'propose'>): void {
    const { attempts, verifier, peers } = this.needs
    if (!this.#isOpen(link, attempt, 'helper') || link.remoteKey !== this.#leaderOf(attempt, view)) return
    const { view: loggedView = 0, current = 0 } = this.#logged.get(attempt)?.statement ?? {}
    if (view <= loggedView || view < current) return
    const isElection =
      entries.length >= peers.committee.quorums.live && entries.every(({ statement }) => statement.current === view)
    if (!isElection || !areOnAttempt(attempt, entries, peers.committee, verifier)) return
    const decision = elected(entries)
    if (decision.strict && !isJustified(attempt, decision, votes, peers.committee, verifier)) return

    if (!attempts.ensureFor(link.remoteKey, attempt)) return
    const { listeners } = this.#write({ type: 'logged', attempt, ...decision, view, current: view }, votes)
    for (const listener of listeners) this.acknowledge(attempt, listener, 'helper')
  }

  /** Whether the attempt is still this replica's to decide. If not, it says what it knows instead. */
  #isOpen(link: Link, attempt: AttemptId, role: Role): boolean {
    const { attempts, readiness, replies } = this.needs
    if (!readiness.maySign) return false
    const certificate = attempts.get(attempt)?.certificate
    if (attempts.isSealed(attempt)) replies.sealed(link, 'helper', attempt)
    else if (certificate) replies.tellDecided(certificate, link, role)
    else return true
    return false
  }

  #leaderOf(attempt: AttemptId, view: number): Hex {
    return leaderOf(attempt, view, this.needs.peers.committee.members, this.needs.timing)
  }

  #isTakenOver(attempt: AttemptId): boolean {
    const { time, timing, promises } = this.needs
    return timeOf(attempt) <= Math.max(promises.closedUs, (time.nowUs() ?? 0) - timing.takeoverMs * 1000)
  }

  #write(statement: StatementOf<'logged'>, justification: readonly Vote[]): Logged {
    const votes = statement.strict ? justification : []
    this.needs.floods.excuse(votesLength(justification))
    this.needs.journal.append({ type: 'logged', attempt: statement.attempt, entry: statement, votes })
    return this.#enter(statement, votes)
  }

  #enter(statement: StatementOf<'logged'>, votes: readonly Vote[]): Logged {
    const { seen = votes, listeners = new Set<Link>() } = this.#logged.get(statement.attempt) ?? {}
    const logged = { statement, votes, seen, listeners, enteredViewUs: this.needs.clock.monotonicUs() }
    this.#logged.set(statement.attempt, logged)
    return logged
  }

  #entryOf(logged: Logged): LogEntry {
    return { entry: (logged.signed ??= this.needs.peers.sign(logged.statement)), votes: logged.votes }
  }
}
