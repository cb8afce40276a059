import {
  ABORT,
  isEquivocation,
  isJustified,
  isRejection,
  isSameLogEntry,
  isSignedByMember,
  Tally,
  type AttemptId,
  type Certificate,
  type Committee,
  type Decision,
  type Equivocation,
  type Hex,
  type Signed,
  type Verifier,
  type Vote,
} from '@psephos/core'
import type { Cancel, Clock } from '../host.js'
import type { LogEntry, Message } from '../wire/messages.js'

/** Repeats back off to at most this many times the first interval. */
const MAX_RESEND_FACTOR = 2

/** How a member is answering. Only a prompt one is waited for when the outcome is already clear. */
export type Responsiveness = 'prompt' | 'slow' | 'down'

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
  resendMs: number
  /** How long to wait for missing votes, and up to as long again if the first ones took that long. */
  patienceMs: number
  /** Only the attempt's own driver can sign for a decision. */
  authorize?(decision: Decision): Signed<'decide'>
  done(certificate: Certificate): void
}

/** Whether a log entry is a member's, with the votes that a strict commit needs. */
export function isLogEntryValid({ entry, votes }: LogEntry, committee: Committee, verifier: Verifier): boolean {
  const { statement } = entry
  return (
    isSignedByMember(entry, committee, verifier) &&
    (statement.strict ? isJustified(statement.attempt, statement, votes, committee, verifier) : votes.length === 0)
  )
}

/**
 * Drives one attempt to a certificate: gathers votes, logs a decision if they are not enough alone, and invokes the
 * fallback if logged decisions diverge. Its own driver, a client held up by it, and a replica all use this.
 */
export class Finisher {
  readonly #votes = new Map<Hex, Vote>()
  readonly #entries = new Map<Hex, LogEntry>()
  readonly #startedUs: number
  #log: Message | undefined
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
    this.#broadcast(job.request)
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
    if (this.#stopped || !isSignedByMember(vote, committee, verifier)) return
    const first = this.#votes.get(vote.signature.signer)
    if (!first) {
      this.#votes.set(vote.signature.signer, vote)
      this.review()
    } else if (isEquivocation({ first, second: vote }, committee, verifier))
      this.host.onEquivocation({ first, second: vote })
  }

  addEntry(logged: LogEntry): void {
    const { committee, attempt } = this.job
    if (this.#stopped || !isLogEntryValid(logged, committee, this.host.verifier)) return
    const { statement, signature } = logged.entry
    const known = this.#entries.get(signature.signer)?.entry.statement
    if (known && (known.current > statement.current || known.view > statement.view)) return
    this.#entries.set(signature.signer, logged)

    const { live, n } = committee.quorums
    if (this.#entries.size < live) return
    const all = [...this.#entries.values()].map(({ entry }) => entry)
    const matching = all.filter((entry) => isSameLogEntry(entry.statement, statement))
    if (matching.length >= live) {
      const shown =
        statement.strict && !new Tally(this.votes, committee).justifies(statement) ? logged.votes : this.votes
      this.#end({ attempt, digest: statement.digest, votes: shown, logged: matching })
    } else if (all.length === n && !this.#invoked) {
      this.#invoke()
      // A repeat that came before the first view had had its time would only end it.
      this.#cancelResend?.()
      this.#scheduleResend()
    }
  }

  /** Sends a member what it has not answered, as when a link to it has just opened. */
  remind(member: Hex): void {
    if (this.#stopped) return
    if (!this.#votes.has(member)) this.host.send(member, this.job.request)
    if (this.#log && !this.#entries.has(member)) this.host.send(member, this.#log)
  }

  /** Acts on the votes so far. Call it too when a member goes down, as it is then no longer waited for. */
  review(): void {
    const { committee, attempt } = this.job
    const { commit: commitQuorum, fastAbort, live } = committee.quorums
    if (this.#stopped || this.#votes.size < Math.min(commitQuorum, fastAbort)) return
    const { votes } = this
    const tally = new Tally(votes, committee)
    const { fast, commit } = tally
    const missing = committee.members
      .filter(({ key }) => !this.#votes.has(key))
      .map(({ key }) => this.host.responsivenessOf(key))
    const reachable = missing.filter((responsiveness) => responsiveness !== 'down').length
    // A slow member is worth waiting for while its vote could still turn an abort into a commit.
    const couldTurn =
      !commit &&
      !fast &&
      reachable > 0 &&
      tally.groups.some(({ members }) => members.length + reachable >= commitQuorum)
    const complete = this.#waited || !(couldTurn || missing.includes('prompt'))

    // A rejection waits for every member's reason. Any other fast certificate has nothing to wait for.
    if (fast && (complete || !votes.some((vote) => isRejection(vote))))
      return this.#end({ attempt, digest: fast.digest, votes, logged: [] })
    const decision = fast ?? commit ?? (votes.length >= live ? ABORT : undefined)
    if (!decision) return
    if (!complete) return this.#wait()
    if (this.#log) return
    const { digest, strict } = decision
    this.#log = { type: 'log', attempt, digest, strict, votes, byDriver: this.job.authorize?.(decision) ?? null }
    for (const { key } of committee.members) if (!this.#entries.has(key)) this.host.send(key, this.#log)
  }

  #wait(): void {
    const { clock } = this.host
    const { patienceMs, committee } = this.job
    const elapsedMs = (clock.monotonicUs() - this.#startedUs) / 1000
    this.#cancelWait ??= clock.after(patienceMs + Math.min(elapsedMs, patienceMs), () => {
      this.#waited = true
      for (const { key } of committee.members) if (!this.#votes.has(key)) this.host.onLate?.(key)
      this.review()
    })
  }

  #invoke(): void {
    this.#invoked = true
    const entries = [...this.#entries.values()]
      .map(({ entry }) => entry)
      .filter(({ statement }) => statement.current > 0)
    this.#broadcast({ type: 'invoke', attempt: this.job.attempt, entries })
  }

  #scheduleResend(): void {
    const { committee, resendMs, request } = this.job
    this.#cancelResend = this.host.clock.after(resendMs * Math.min(this.#resends + 1, MAX_RESEND_FACTOR), () => {
      for (const { key } of committee.members) {
        // One that has voted may have sealed since, and will then say so.
        if (this.#resends > 0 && this.#votes.has(key)) this.host.send(key, request)
        this.remind(key)
      }
      if (this.#entries.size >= committee.quorums.live) this.#invoke()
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
