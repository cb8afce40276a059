import {
  checkAttempt,
  runLength,
  idOf,
  isCertificateValid,
  isRejection,
  isSpanning,
  pathOf,
  spanOf,
  votesIn,
  votesLength,
  type AttemptId,
  type Certificate,
  type Hex,
  type Vote,
} from '@psephos/core'
import type { Context } from '../context.js'
import type { Journal } from '../storage/journal.js'
import type { Evidence } from '../storage/evidence.js'
import type { Versions } from '../state/versions.js'
import type { Scheduler } from '../state/scheduler.js'
import type { FloodBudgets } from '../admission/floods.js'
import type { Readiness } from './readiness.js'
import type { Attempts } from './attempts.js'
import type { Replies } from './replies.js'
import type { Priority } from './priority.js'
import type { ConditionalVotes } from './conditional-votes.js'
import type { Link } from '../host.js'
import type { MessageOf } from '../wire/messages.js'
import { contextOf, footprintOf } from './adoption.js'
import type { VotingEvent } from './events.js'
import * as life from './life.js'
import type { AttemptRecord } from './record.js'
import { voteFor } from './votes.js'

interface Needs extends Context {
  journal: Pick<Journal, 'append'>
  evidence: Pick<Evidence, 'keepRejection'>
  versions: Versions
  scheduler: Pick<Scheduler, 'release'>
  floods: Pick<FloodBudgets, 'excuse'>
  readiness: Pick<Readiness, 'isBehind'>
  attempts: Pick<Attempts, 'get' | 'isSealed' | 'ensureFor' | 'charge' | 'enter' | 'install' | 'writersOf'>
  replies: Pick<Replies, 'tellWaiting'>
  priority: Pick<Priority, 'committed'>
  conditionalVotes: Pick<ConditionalVotes, 'end' | 'resolve'>
  emit(event: VotingEvent): void
}

/** Applies certificates, and fetches the certified effects where this replica has other ones, or none. */
export class Decisions {
  /** Certified attempts whose effects are missing, with how often each was asked for. */
  readonly #missing = new Map<AttemptRecord, number>()

  constructor(private readonly needs: Needs) {}

  learn(sender: Hex | undefined, certificate: Certificate): void {
    const { attempts, conditionalVotes, readiness, floods, peers, verifier, counters, emit } = this.needs
    const { attempt: id, digest } = certificate
    const known = attempts.get(id)
    if (known?.certificate || attempts.isSealed(id) || this.#restsOnRetiredKeys(certificate)) return
    // A replica that is far behind will get it in a block.
    if (!known && readiness.isBehind) return
    const record = isCertificateValid(certificate, peers.committee, verifier) && attempts.ensureFor(sender, id)
    if (!record) return

    const length = votesLength(votesIn(certificate))
    attempts.charge(record, length)
    floods.excuse(length)
    if (isSpanning(id)) counters[digest ? 'spanningCommits' : 'spanningAborts'] += record.size
    if (!digest) counters[`${pathOf(certificate)}Aborts`] += record.size
    emit({ type: 'certified', certificate })
    conditionalVotes.end(record)
    const next = life.decide(record.life as life.Undecided, certificate)
    if (next.stage === 'aborted') this.#abort(record, next)
    else {
      attempts.enter(record, next)
      // One that is still queued runs in its turn, which keeps later attempts on its keys in step with the others'.
      if (next.own.stage === 'queued') this.#missing.set(record, 0)
      else this.settle(record, next)
    }
    conditionalVotes.resolve(id, digest)
  }

  /** Makes a certified attempt's writes visible. Until the right ones are here, any wrong ones keep readers held. */
  settle(record: AttemptRecord, certified: life.Certified): void {
    const { own, certificate } = certified
    const { contents, executed } = record
    if (executed?.vote.digest !== certificate.digest) this.#fetch(record, certificate)
    else
      this.#commit(record, certified, 'writer' in own ? own : this.#overrule(record, certificate, contents!, executed))
  }

  /** Asks again, of the next voter, for what is still missing. */
  tick(): void {
    for (const record of this.#missing.keys()) {
      if (this.needs.attempts.get(record.id) === record) this.#fetch(record, record.certificate!)
      else this.#missing.delete(record)
    }
  }

  serveEffects(link: Link, id: AttemptId): void {
    const { contents, executed } = this.needs.attempts.get(id) ?? {}
    if (contents && executed)
      this.needs.peers.send(link, { type: 'effects', run: { attempt: contents.attempt, effects: executed.effects } })
    else if (this.needs.attempts.isSealed(id)) this.needs.emit({ type: 'peerBehind', link })
  }

  receiveEffects({ run }: MessageOf<'effects'>): void {
    const { attempt } = run
    const { attempts, verifier, counters } = this.needs
    const record = attempts.get(idOf(attempt))
    if (record?.life.stage !== 'certified') return
    const { certificate } = record.life
    const executed = voteFor(run)
    const ids = executed.vote.digest === certificate.digest && checkAttempt(attempt, verifier)
    if (!ids) return
    counters.effectsFetched++
    attempts.charge(record, runLength(run))
    this.#commit(record, record.life, this.#overrule(record, certificate, { attempt, ids }, executed))
  }

  /** f+1 keys are too few to believe of a committee that has left office. Its successor will say the same. */
  #restsOnRetiredKeys({ attempt, foreign }: Certificate): boolean {
    const word = foreign?.word[0]
    if (word?.statement.type !== 'ended') return false
    return word.signature.epoch !== this.needs.verifier.shards.get(spanOf(attempt)[0]?.network ?? '')?.current.epoch
  }

  #commit(record: AttemptRecord, certified: life.Certified, installed: life.Installed): void {
    const { attempts, scheduler, priority, replies, counters, emit } = this.needs
    installed.writer.committed = true
    attempts.enter(record, life.commit(certified, installed))
    counters[`${pathOf(certified.certificate)}Commits`] += record.size
    this.#missing.delete(record)
    priority.committed(installed.contents.ids)
    scheduler.release(record.id)
    replies.tellWaiting(record)
    emit({ type: 'decided', record })
  }

  /** Peers would tell it again after a restart. But members that adopt this disk may have no one left to ask. */
  #overrule(
    { id, length }: AttemptRecord,
    certificate: Certificate,
    contents: life.Contents,
    executed: life.Executed,
  ): life.Installed {
    const { attempts, journal, versions } = this.needs
    const { effects } = executed
    journal.append(
      { type: 'overruled', attempt: id, certificate, prepared: { attempt: contents.attempt, effects } },
      length,
    )
    journal.append(contextOf(id, effects, versions))
    return attempts.install(id, contents, executed)
  }

  #abort(record: AttemptRecord, aborted: life.Aborted): void {
    const { attempts, journal, evidence, replies, emit } = this.needs
    const { certificate, contents } = aborted
    this.#helpLaggards(record, certificate.votes)
    if (record.writer)
      journal.append({ type: 'overruled', attempt: record.id, certificate, prepared: null }, record.length)
    attempts.enter(record, aborted)
    replies.tellWaiting(record)
    if (contents?.ids.length === 1 && certificate.votes.some((vote) => isRejection(vote)))
      evidence.keepRejection(contents.ids[0]!, contents.attempt, certificate)
    emit({ type: 'decided', record })
  }

  #fetch(record: AttemptRecord, { votes, digest }: Certificate): void {
    const { peers } = this.needs
    const asked = this.#missing.get(record) ?? 0
    this.#missing.set(record, asked + 1)
    const voters = votes.filter(({ statement }) => statement.type === 'commit' && statement.digest === digest)
    // A slow certificate need not show who voted for it, so after the first tries every member is asked in turn.
    const keys =
      asked < 2 && voters.length > 0
        ? voters.map(({ signature }) => signature.signer)
        : peers.committee.members.map(({ key }) => key)
    const links = keys.flatMap((other) => (other !== peers.key && peers.linkTo(other)) || [])
    peers.send(links[(record.timeUs + asked) % links.length], { type: 'fetch', attempt: record.id })
  }

  /** A member whose digest differs from ours may lack commits that we read from. With them, the retry can agree. */
  #helpLaggards({ id, executed }: AttemptRecord, votes: readonly Vote[]): void {
    const { versions, attempts, peers } = this.needs
    const others = votes.filter(
      ({ statement }) => statement.type === 'commit' && statement.digest !== executed?.vote.digest,
    )
    if (!executed || others.length === 0) return
    const { reads, ranges } = footprintOf(executed.effects)
    const keys = [...reads.map(([key]) => key), ...ranges.flatMap(([from, to]) => versions.keysIn(from, to))]
    for (const { certificate } of new Set(keys.flatMap((key) => attempts.writersOf(key, id)))) {
      if (certificate)
        for (const { signature } of others) peers.sendTo(signature.signer, { type: 'decided', certificate })
    }
  }
}
