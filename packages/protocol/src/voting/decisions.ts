import {
  callsLength,
  checkAttempt,
  effectsLength,
  idOf,
  isCertificateValid,
  isEquivocation,
  pathOf,
  votesLength,
  type AttemptId,
  type Certificate,
  type Equivocation,
  type Hex,
  type Vote,
} from '@psephos/core'
import type { Link } from '../host.js'
import { isRejection } from '../recovery/finisher.js'
import type { Parts } from '../replica/parts.js'
import { contextOf } from '../storage/adoption.js'
import type { Prepared } from '../storage/journal.js'
import type { MessageOf } from '../wire/messages.js'
import type { AttemptRecord } from './attempts.js'
import { withDigest } from './execute.js'

/** Applies certificates, and fetches the certified effects where this replica has other ones, or none. */
export class Decisions {
  /** Committed attempts whose effects are missing, with how often each was asked for. */
  readonly #missing = new Map<AttemptRecord, number>()

  constructor(private readonly parts: Parts) {}

  learn(sender: Hex | undefined, certificate: Certificate): void {
    const { attempts, committee, verifier, counters } = this.parts
    const { attempt: id, digest } = certificate
    const known = attempts.get(id)
    if (known?.certificate || attempts.isSealed(id)) return
    // A replica that is far behind will get it in a block.
    if (!known && this.parts.readiness.isBehind) return
    if (!isCertificateValid(certificate, committee, verifier)) return

    const record = attempts.ensureFor(sender, id)
    if (!record) return
    record.certificate = certificate
    record.signedVote = undefined

    attempts.charge(record, votesLength(certificate.votes))
    this.parts.waste.excuse(votesLength(certificate.votes))
    counters[`${pathOf(certificate)}${digest ? 'Commits' : 'Aborts'}`]++
    this.parts.recovery.end(id)
    if (record.logged) this.compare(record.logged.seen, certificate.votes)
    this.parts.conditions.end(record)
    if (!digest) this.#abort(record, certificate)
    // One that is still queued runs in its turn, which keeps later attempts on its keys in step with the others'.
    else if (record.task) this.#missing.set(record, 0)
    else this.settle(record)
    this.parts.conditions.resolve(id, digest)
  }

  /** Makes a committed attempt's writes visible. Until the right ones are here, any wrong ones keep readers held. */
  settle(record: AttemptRecord): void {
    const { attempts, scheduler, replies } = this.parts
    if (record.executed?.digest !== record.certificate!.digest) return this.#fetch(record)
    if (!record.writer) this.#overrule(record, { contents: record.contents!.attempt, effects: record.executed.effects })

    const writer = record.writer ?? attempts.prepare(record)
    writer.committed = true
    this.#missing.delete(record)
    this.parts.priority.committed(record.contents!.transactionId)
    scheduler.release(record.id)
    replies.tellWaiting(record)
    this.parts.emit({ type: 'decided', record })
  }

  /** Asks again, of the next voter, for what is still missing. */
  tick(): void {
    for (const record of this.#missing.keys()) {
      if (this.parts.attempts.get(record.id) === record) this.#fetch(record)
      else this.#missing.delete(record)
    }
  }

  serveEffects(link: Link, id: AttemptId): void {
    const { contents, executed } = this.parts.attempts.get(id) ?? {}
    if (contents && executed)
      this.parts.send(link, { type: 'effects', attempt: contents.attempt, effects: executed.effects })
    else if (this.parts.attempts.isSealed(id)) this.parts.closer.tellSealed(link)
  }

  receiveEffects({ attempt, effects }: MessageOf<'effects'>): void {
    const { attempts, verifier, counters } = this.parts
    const record = attempts.get(idOf(attempt))
    if (!record || !this.#missing.has(record)) return
    const executed = withDigest(record.id, effects)
    const transactionId = executed.digest === record.certificate!.digest && checkAttempt(attempt, verifier)
    if (!transactionId) return
    counters.effectsFetched++
    record.endTask()
    attempts.unprepare(record)
    record.contents = { attempt, transactionId }
    record.executed = executed
    attempts.charge(record, callsLength(attempt.intent.calls) + effectsLength(effects))
    this.settle(record)
  }

  /** Looks for a member that voted one way in one set and another way in the other. */
  compare(some: readonly Vote[], others: readonly Vote[]): void {
    for (const first of some) {
      const second = others.find(({ signature }) => signature.signer === first.signature.signer)
      if (second) this.accuse({ first, second })
    }
  }

  accuse(proof: Equivocation): void {
    const { committee, verifier, evidence, log, counters } = this.parts
    if (!isEquivocation(proof, committee, verifier) || !evidence.keepEquivocation(proof)) return
    counters.equivocations++
    const member = committee.memberOf(proof.first.signature.signer)!.name
    log.warn({ code: 'EQUIVOCATION', member }, 'EQUIVOCATION: a member cast two different votes on one attempt')
    this.parts.broadcast({ type: 'equivocated', proof })
  }

  #fetch(record: AttemptRecord): void {
    const { committee, key } = this.parts
    const { votes, digest } = record.certificate!
    const asked = this.#missing.get(record) ?? 0
    this.#missing.set(record, asked + 1)
    const voters = votes.filter(({ statement }) => statement.type === 'commit' && statement.digest === digest)
    // A slow certificate need not show who voted for it, so after the first tries every member is asked in turn.
    const keys =
      asked < 2 && voters.length > 0
        ? voters.map(({ signature }) => signature.signer)
        : committee.members.map((member) => member.key)
    const links = keys.flatMap((other) => (other !== key && this.parts.linkTo(other)) || [])
    this.parts.send(links[(record.timeUs + asked) % links.length], { type: 'fetch', attempt: record.id })
  }

  #abort(record: AttemptRecord, certificate: Certificate): void {
    const { attempts, evidence, replies } = this.parts
    this.#helpLaggards(record, certificate.votes)
    if (record.writer) this.#overrule(record, null)

    record.endTask()
    attempts.unprepare(record)
    record.executed = undefined
    replies.tellWaiting(record)
    if (certificate.votes.some(isRejection) && record.contents)
      evidence.keepRejection(record.contents.transactionId, record.contents.attempt, certificate)
    this.parts.emit({ type: 'decided', record })
  }

  /** Peers would tell it again after a restart. But members that adopt this disk may have no one left to ask. */
  #overrule({ id, certificate, length }: AttemptRecord, prepared: Prepared | null): void {
    const { journal, tail } = this.parts
    journal.append({ type: 'overruled', attempt: id, certificate: certificate!, prepared }, length)
    if (prepared) journal.append(contextOf(id, prepared.effects, tail))
  }

  /** A member whose digest differs from ours may lack commits that we read from. With them, the retry can agree. */
  #helpLaggards({ id, executed }: AttemptRecord, votes: readonly Vote[]): void {
    const { tail, attempts } = this.parts
    const others = votes.filter(({ statement }) => statement.type === 'commit' && statement.digest !== executed?.digest)
    if (!executed || others.length === 0) return
    const { reads, ranges } = executed.effects
    const keys = [...reads.map(([key]) => key), ...ranges.flatMap(([from, to]) => tail.keysIn(from, to))]
    for (const writer of new Set(keys.flatMap((key) => tail.writersOf(key, id)))) {
      const { certificate } = attempts.get(writer.id)!
      if (!certificate) continue
      for (const { signature } of others)
        this.parts.send(this.parts.linkTo(signature.signer), { type: 'decided', certificate })
    }
  }
}
