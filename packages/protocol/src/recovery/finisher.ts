import {
  ABORT,
  isEquivocation,
  isJustified,
  isRejection,
  isSameLogEntry,
  isSignedByMember,
  isSpanning,
  Tally,
  votesOf,
  type AttemptId,
  type Certificate,
  type Committee,
  type Decision,
  type Equivocation,
  type Hex,
  type Signed,
  type StatementOf,
  type Verifier,
  type Vote,
} from '@psephos/core'
import type { Cancel, Clock } from '../host.js'
import type { LogEntry, Message, MessageOf } from '../wire/messages.js'
import { lockViewOf } from './locks.js'
import { OtherShards, type Reach, type Responsiveness } from './other-shards.js'

/** Repeats back off to at most this many times the first interval. */
const MAX_RESEND_FACTOR = 2

/** What differs between a client and a replica that finish an attempt. */
export interface FinisherHost {
  readonly clock: Clock
  readonly verifier: Verifier
  send(member: Hex, message: Message): void
  responsivenessOf(member: Hex): Responsiveness
  onLate?(member: Hex): void
  onEquivocation(proof: Equivocation): void
}

export interface FinisherJob {
  attempt: AttemptId
  committee: Committee
  /** What asks a replica for its vote. */
  request: Message
  /** The same, for each other shard of a spanning attempt. */
  reachOf?(network: Hex): Reach
  resendMs: number
  /** How long to wait for missing votes, and up to as long again if the first ones took that long. */
  patienceMs: number
  /** Only the attempt's own driver can sign for a decision. */
  authorize?(decision: Decision): Signed<'decide'>
  done(certificate: Certificate): void
}

/** Whether these are the votes that a strict commit needs, or for anything else none. */
export function hasOwnVotes(
  statement: StatementOf<'logged' | 'unlocked' | 'prepare'>,
  votes: readonly Vote[],
  committee: Committee,
  verifier: Verifier,
): boolean {
  const isStrict = statement.type !== 'unlocked' && statement.strict
  return isStrict ? isJustified(statement.attempt, statement, votes, committee, verifier) : votes.length === 0
}

/**
 * Drives one attempt to a certificate: gathers votes, logs a decision if they are not enough alone, and invokes the
 * fallback if logged decisions diverge. Its own driver, a client held up by it, and a replica all use this. In a
 * guest it logs nothing, and waits for home's word.
 */
export class Finisher {
  readonly others: OtherShards | undefined
  readonly #votes = new Map<Hex, Vote>()
  readonly #entries = new Map<Hex, LogEntry>()
  /** Each member's latest. */
  #prepares: Map<Hex, Signed<'prepare'>> | undefined
  readonly #startedUs: number
  #log: MessageOf<'log'> | undefined
  /** A commit that was logged before every vote had come, and waits briefly for the rest. */
  #logged: { decision: Decision; acknowledgements: Signed<'logged'>[]; votes: readonly Vote[] } | undefined
  #waited = false
  #invoked = false
  #resends = 0
  #cancelWait: Cancel | undefined
  #cancelResend: Cancel | undefined
  #stopped = false

  constructor(
    private readonly host: FinisherHost,
    private readonly job: FinisherJob,
  ) {
    this.#startedUs = host.clock.monotonicUs()
    if (isSpanning(job.attempt)) this.others = new OtherShards(job.attempt, host.verifier, job.reachOf!)
    this.#broadcast(job.request)
    this.others?.ask(true)
    this.#scheduleResend()
  }

  get votes(): Vote[] {
    return [...this.#votes.values()]
  }

  stop(): void {
    this.#stopped = true
    this.#cancelWait?.()
    this.#cancelResend?.()
  }

  addVote(vote: Vote): void {
    const { committee } = this.job
    const { verifier } = this.host
    if (vote.shard) return void (this.others?.addVote(vote) && this.review())
    if (this.#stopped || !isSignedByMember(vote, committee, verifier)) return
    const first = this.#votes.get(vote.signature.signer)
    if (!first) {
      this.#votes.set(vote.signature.signer, vote)
      this.review()
    } else if (isEquivocation({ first, second: vote }, committee, verifier))
      this.host.onEquivocation({ first, second: vote })
  }

  addEnded(ended: Signed<'ended'>): void {
    this.others?.addEnded(ended)
    this.review()
  }

  addEntry(logged: LogEntry): void {
    const { committee } = this.job
    const { verifier } = this.host
    const { entry, votes } = logged
    const { statement, signature } = entry
    if (this.#isInGuest) return
    if (this.#stopped || this.#logged || !isSignedByMember(entry, committee, verifier)) return
    if (!hasOwnVotes(statement, votes, committee, verifier)) return
    const known = this.#entries.get(signature.signer)?.entry
    if (known && (known.statement.current > statement.current || lockViewOf(known) > lockViewOf(entry))) return
    this.#entries.set(signature.signer, logged)

    if (this.#entries.size < committee.quorums.live) return
    const acknowledgements = [...this.#entries.values()]
      .map((other) => other.entry)
      .filter(
        (other): other is Signed<'logged'> =>
          statement.type === 'logged' &&
          other.statement.type === 'logged' &&
          isSameLogEntry(other.statement, statement),
      )
    if (acknowledgements.length >= committee.quorums.live) {
      this.#logged = { decision: acknowledgements[0]!.statement, acknowledgements, votes }
      this.review()
    } else if (!this.#invoked && !committee.members.some(({ key }) => this.#mayAcknowledge(key))) {
      this.#invoke()
      // A repeat that came before the first view had had its time would only end it.
      this.#cancelResend?.()
      this.#scheduleResend()
    }
  }

  /** With locks: a commit quorum of prepares lets their decision be logged in their view. */
  addPrepare({ prepare, votes }: MessageOf<'prepared'>): void {
    const { committee } = this.job
    const { verifier } = this.host
    const { statement, signature } = prepare
    const known = this.#prepares?.get(signature.signer)?.statement
    if (this.#stopped || this.#isInGuest || statement.view <= Math.max(this.#logView, known?.view ?? 0)) return
    if (!isSignedByMember(prepare, committee, verifier) || !hasOwnVotes(statement, votes, committee, verifier)) return
    const all = (this.#prepares ??= new Map<Hex, Signed<'prepare'>>()).set(signature.signer, prepare)
    const prepares = [...all.values()].filter((other) => isSameLogEntry(other.statement, statement))
    if (prepares.length >= committee.quorums.commit) this.#askToLog(statement, votes, prepares)
  }

  /** Sends a member what it has not answered, as when a link to it has just opened. */
  remind(member: Hex): void {
    if (this.#stopped) return
    if (!this.job.committee.memberOf(member)) return this.others?.ask(false, member)
    if (!this.#votes.has(member)) this.host.send(member, this.job.request)
    if (this.#log && this.#mayAcknowledge(member)) this.host.send(member, this.#log)
  }

  /** Acts on the votes so far. Call it too when a member goes down, as it is then no longer waited for. */
  review(): void {
    const { committee, attempt } = this.job
    const { commit: commitQuorum, fastAbort, live } = committee.quorums
    const { others } = this
    if (this.#stopped) return
    if (this.#isInGuest) {
      const certificate = others!.certificateWith(this.votes, committee)
      return certificate && this.#end(certificate)
    }
    if (this.#logged) return this.#certify()
    if (this.#votes.size < Math.min(commitQuorum, fastAbort)) return
    const { votes } = this
    const withGuests = this.#withGuests
    const tally = new Tally(withGuests, committee)
    const { fast, agreed: commit } = tally
    const missing = this.#missing
    const reachable = missing.filter((responsiveness) => responsiveness !== 'down').length
    // A slow member is worth waiting for while its vote could still turn an abort into a commit.
    const couldTurn =
      !commit &&
      !fast &&
      reachable > 0 &&
      tally.groups.some(({ members }) => members.length + reachable >= commitQuorum)
    const complete = this.#waited || !(couldTurn || missing.includes('prompt'))

    // A rejection waits for every member's reason, and a driver for its guests'. Any other has nothing to wait for.
    if (fast && (complete || !((others && this.job.authorize) || votes.some((vote) => isRejection(vote)))))
      return this.#end({ attempt, digest: fast.digest, votes, logged: [] })
    const decision = fast ?? commit ?? (votes.length >= live ? ABORT : undefined)
    if (!decision) return
    // With no fast path to hope for, the wait for the last votes overlaps the second round trip.
    if (!complete && (this.#mayBeFast || !commit)) return this.#wait()
    if (!this.#log) this.#askToLog(decision, commit ? withGuests : votes)
  }

  /** How those that have not voted are answering. */
  get #missing(): Responsiveness[] {
    const own = this.job.committee.members
      .filter(({ key }) => !this.#votes.has(key))
      .map(({ key }) => this.host.responsivenessOf(key))
    return this.others ? own.concat(this.others.missing) : own
  }

  get #isInGuest(): boolean {
    return this.others?.isAtHome === false
  }

  get #mayBeFast(): boolean {
    return this.job.committee.quorums.hasFastPath && !this.others
  }

  /** Its own shard's votes, and its guests' commit quorums if it has them all. */
  get #withGuests(): Vote[] {
    return this.others ? this.votes.concat(this.others.quorums ?? []) : this.votes
  }

  /** The view of the prepares that it has asked replicas to log, or 0. */
  get #logView(): number {
    return this.#log?.prepares?.[0]!.statement.view ?? 0
  }

  /** Whether the request to log could still change what this member says. */
  #mayAcknowledge(member: Hex): boolean {
    const entry = this.#entries.get(member)?.entry
    const view = this.#logView
    return !entry || (view > 0 && lockViewOf(entry) < view && entry.statement.current <= view)
  }

  #askToLog({ digest, strict }: Decision, votes: readonly Vote[], prepares?: Signed<'prepare'>[]): void {
    const { attempt, committee, authorize } = this.job
    this.#log = {
      type: 'log',
      attempt,
      digest,
      strict,
      votes,
      byDriver: authorize?.({ digest, strict }) ?? null,
      prepares,
    }
    for (const { key } of committee.members) if (this.#mayAcknowledge(key)) this.host.send(key, this.#log)
  }

  #certify(): void {
    const { attempt, committee } = this.job
    const { decision, acknowledgements, votes } = this.#logged!
    const wasEarly = !this.#mayBeFast && this.#log?.digest && !this.#waited
    if (wasEarly && this.#missing.includes('prompt')) return this.#wait()
    const lacksQuorum = decision.strict && new Tally(this.votes, committee).commit?.digest !== decision.digest
    const guests = votes.filter(({ shard }) => shard)
    this.#end({
      attempt,
      digest: decision.digest,
      votes: lacksQuorum ? votesOf(votes) : this.votes,
      logged: acknowledgements,
      foreign: guests.length > 0 ? { votes: guests, word: [] } : undefined,
    })
  }

  #wait(): void {
    const { clock } = this.host
    const { patienceMs, resendMs, committee } = this.job
    const elapsedMs = (clock.monotonicUs() - this.#startedUs) / 1000
    this.#cancelWait ??= clock.after(patienceMs + Math.min(elapsedMs, patienceMs), () => {
      if (elapsedMs < resendMs && this.others?.isAwaited) {
        this.#cancelWait = undefined
        return this.#wait()
      }
      this.#waited = true
      this.others?.giveUp()
      for (const { key } of committee.members) if (!this.#votes.has(key)) this.host.onLate?.(key)
      this.review()
    })
  }

  #invoke(): void {
    this.#invoked = true
    const entries = [...this.#entries.values()]
      .map(({ entry }) => entry)
      .filter(({ statement }) => statement.current > 0)
    const { attempt, committee } = this.job
    this.#broadcast({
      type: 'invoke',
      attempt,
      entries,
      votes: committee.quorums.hasLocks ? this.#withGuests : undefined,
    })
  }

  #scheduleResend(): void {
    const { committee, resendMs, request } = this.job
    this.#cancelResend = this.host.clock.after(resendMs * Math.min(this.#resends + 1, MAX_RESEND_FACTOR), () => {
      for (const { key } of committee.members) {
        // One that has voted may have sealed since, and will then say so.
        if (this.#resends > 0 && this.#votes.has(key)) this.host.send(key, request)
        this.remind(key)
      }
      this.others?.ask(this.#isInGuest || this.#resends > 0)
      if (this.#entries.size >= committee.quorums.live && !this.#logged) this.#invoke()
      this.#resends++
      this.#scheduleResend()
    })
  }

  #broadcast(message: Message): void {
    for (const { key } of this.job.committee.members) this.host.send(key, message)
  }

  #end(certificate: Certificate): void {
    this.stop()
    this.job.done(certificate)
  }
}
