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
import type { Parts } from '../replica/parts.js'
import type { AttemptRecord, Role } from '../voting/attempts.js'
import type { LogEntry, MessageOf } from '../wire/messages.js'
import { isLogEntryValid } from './finisher.js'
import { leaderOf } from './turns.js'

/** A view lasts one takeover timeout longer than the one before, up to this many. */
const MAX_VIEW_TIMEOUTS = 16
const MAX_LISTENERS = 300

/** A replica's logged decision on one attempt. */
export interface Logged {
  statement: StatementOf<'logged'>
  signed: Signed<'logged'> | undefined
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

/** The slow path and its per-attempt fallback, on the replica's side (docs/protocol.md, "Recovery"). */
export class DecisionLog {
  /** As a leader: each member's latest entry. */
  readonly #elections = new WeakMap<AttemptRecord, { entries: Map<Hex, LogEntry>; proposal?: MessageOf<'propose'> }>()

  constructor(private readonly parts: Parts) {}

  restore(record: AttemptRecord, statement: StatementOf<'logged'>, votes: readonly Vote[]): void {
    const { seen = votes, listeners = new Set<Link>() } = record.logged ?? {}
    record.logged = {
      statement,
      signed: undefined,
      votes,
      seen,
      listeners,
      enteredViewUs: this.parts.clock.monotonicUs(),
    }
  }

  /** View 0: the first justified decision is the one logged. */
  log(link: Link, { attempt, digest, strict, votes, byDriver }: MessageOf<'log'>): void {
    const { attempts, committee, verifier } = this.parts
    const known = attempts.get(attempt)
    const driver = known?.contents?.attempt.intent.driver
    const isDriver =
      driver !== undefined &&
      byDriver?.statement.attempt === attempt &&
      byDriver.statement.digest === digest &&
      verifier.isSignedBy(byDriver, driver)
    const role = isDriver ? 'driver' : 'helper'
    if (!this.#isOpen(link, attempt, role)) return
    if (known?.logged) {
      this.parts.decisions.compare(known.logged.seen, votes)
      return this.acknowledge(known, link, role)
    }
    if (!(isDriver || this.#isTakenOver(attempt))) return
    if (!isJustified(attempt, { digest, strict }, votes, committee, verifier)) return
    const record = attempts.ensureFor(link.remoteKey, attempt)
    if (!record) return
    this.#write(record, { type: 'logged', attempt, digest, strict, view: 0, current: 0 }, votes)
    record.logged!.seen = votes
    this.acknowledge(record, link, role)
  }

  acknowledge(record: AttemptRecord, link: Link, role: Role): void {
    const logged = this.#entryOf(record)
    if (this.parts.replies.maySee(link, role, logged.votes)) this.parts.send(link, { type: 'logged', logged })
  }

  /** Moves to the view that the entries call for, and gives its leader this replica's logged decision. */
  invoke(link: Link, { attempt, entries }: MessageOf<'invoke'>): void {
    const { attempts, committee, verifier, clock, timing } = this.parts
    const record = attempts.get(attempt)
    if (!this.#isOpen(link, attempt, 'helper') || !record?.logged || !this.#isTakenOver(attempt)) return
    if (!areOnAttempt(attempt, entries, committee, verifier)) return
    const { statement, votes, enteredViewUs, listeners } = record.logged
    if (listeners.size < MAX_LISTENERS) listeners.add(link)

    const views = entries.map((entry) => entry.statement.current).sort((a, b) => b - a)
    const { f, live } = committee.quorums
    const timeoutUs = Math.min(statement.current, MAX_VIEW_TIMEOUTS) * timing.takeoverMs * 1000
    let { current } = statement
    // f+1 in a later view include a correct replica. n-f in this one, for long enough, show that its leader failed.
    // View 0 has no leader to fail, so leaving it takes no proof.
    if ((views[f] ?? 0) > current) current = views[f]!
    else if (current === 0) current = 1
    else if (views[live - 1] === current && clock.monotonicUs() - enteredViewUs >= timeoutUs) current++
    if (current > statement.current) {
      this.parts.counters.fallbacks++
      this.#write(record, { ...statement, current }, votes)
    }
    this.acknowledge(record, link, 'helper')
    this.parts.send(this.parts.linkTo(this.#leaderOf(attempt, current)), {
      type: 'elect',
      logged: this.#entryOf(record),
    })
  }

  elect(link: Link, logged: LogEntry): void {
    const { attempts, committee, verifier, key } = this.parts
    const { attempt, current: view } = logged.entry.statement
    if (!this.#isOpen(link, attempt, 'helper') || !this.#isTakenOver(attempt) || view === 0) return
    if (this.#leaderOf(attempt, view) !== key || logged.entry.signature.signer !== link.remoteKey) return
    if (!isLogEntryValid(logged, committee, verifier)) return

    const record = attempts.ensureFor(link.remoteKey, attempt)
    if (!record) return
    const election = this.#elections.get(record) ?? { entries: new Map<Hex, LogEntry>() }
    this.#elections.set(record, election)
    if (election.proposal?.view === view) return this.parts.send(link, election.proposal)
    election.entries.set(link.remoteKey, logged)
    const inView = [...election.entries.values()].filter(({ entry }) => entry.statement.current === view)
    if (inView.length < committee.quorums.live) return
    const entries = inView.map(({ entry }) => entry)
    const { digest, strict } = elected(entries)
    const votes =
      inView.find(({ entry }) => strict && entry.statement.strict && entry.statement.digest === digest)?.votes ?? []
    election.proposal = { type: 'propose', attempt, view, entries, votes }
    this.parts.broadcast(election.proposal)
  }

  /** One decision for each view, and none for a view that this replica has left. */
  propose(link: Link, { attempt, view, entries, votes }: MessageOf<'propose'>): void {
    const { attempts, committee, verifier } = this.parts
    if (!this.#isOpen(link, attempt, 'helper') || link.remoteKey !== this.#leaderOf(attempt, view)) return
    const { view: loggedView = 0, current = 0 } = attempts.get(attempt)?.logged?.statement ?? {}
    if (view <= loggedView || view < current) return
    const isElection =
      entries.length >= committee.quorums.live && entries.every(({ statement }) => statement.current === view)
    if (!isElection || !areOnAttempt(attempt, entries, committee, verifier)) return
    const decision = elected(entries)
    if (decision.strict && !isJustified(attempt, decision, votes, committee, verifier)) return

    const record = attempts.ensureFor(link.remoteKey, attempt)
    if (!record) return
    this.#write(record, { type: 'logged', attempt, ...decision, view, current: view }, votes)
    for (const listener of record.logged!.listeners) this.acknowledge(record, listener, 'helper')
  }

  /** Whether the attempt is still this replica's to decide. If not, it says what it knows instead. */
  #isOpen(link: Link, attempt: AttemptId, role: Role): boolean {
    const { attempts, readiness, replies } = this.parts
    if (!readiness.maySign) return false
    const record = attempts.get(attempt)
    if (attempts.isSealed(attempt)) replies.sealed(link, 'helper', attempt)
    else if (record?.certificate) replies.tellDecided(record, link, role)
    else return true
    return false
  }

  #leaderOf(attempt: AttemptId, view: number): Hex {
    return leaderOf(attempt, view, this.parts.committee.members, this.parts.timing)
  }

  #isTakenOver(attempt: AttemptId): boolean {
    const { time, timing, closer } = this.parts
    return timeOf(attempt) <= Math.max(closer.closedUs, (time.nowUs() ?? 0) - timing.takeoverMs * 1000)
  }

  #write(record: AttemptRecord, statement: StatementOf<'logged'>, justification: readonly Vote[]): void {
    const votes = statement.strict ? justification : []
    this.parts.waste.excuse(votesLength(justification))
    this.restore(record, statement, votes)
    this.parts.journal.append({ type: 'logged', attempt: record.id, entry: statement, votes })
  }

  #entryOf({ logged }: AttemptRecord): LogEntry {
    logged!.signed ??= this.parts.sign(logged!.statement)
    return { entry: logged!.signed, votes: logged!.votes }
  }
}
