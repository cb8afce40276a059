import type { Voter } from '@psephos/contract'
import { decodeValue, hash } from '@psephos/core'
import type { Opinion, StateReader } from '@psephos/protocol'
import { NO_ANSWER } from '@psephos/protocol/jobs'
import { shardsIn } from '@psephos/protocol/shards'
import { LRUCache } from 'lru-cache'
import type { MadeCall } from '../calls/scope.js'
import { decoded } from '../calls/shard-view.js'
import { RUNTIME_LIMITS } from '../limits.js'
import { eventsOf } from './hooks.js'
import { APPROVED, rejected, verdictOf, type Log, type Verdict } from './verdict.js'

type Question = readonly [voter: Voter, call: MadeCall]

/** Asks a member's own modules, which may do I/O, and keeps their answers for the intent's next attempt. */
export class Voters {
  readonly #answers = new LRUCache<string, Verdict>({ max: RUNTIME_LIMITS.voterAnswers })
  readonly #waiting = new Map<string, Promise<void>>()

  constructor(
    private readonly voters: readonly Voter[],
    private readonly member: () => string,
    private readonly log: Log,
  ) {}

  opinion(id: string, calls: readonly MadeCall[], committed: StateReader): Opinion {
    if (this.voters.length === 0) return APPROVED
    const questions = calls.flatMap((call) =>
      this.voters.filter(({ governs }) => governs.includes(call.contract)).map((voter): Question => [voter, call]),
    )
    if (questions.length === 0) return APPROVED
    // Another attempt may make other nested calls or events, and an answer holds only for what the voter saw.
    const seen = questions.map(([, call]) => [
      call.caller,
      call.contract,
      call.method,
      call.via,
      call.args,
      eventsOf(call),
    ])
    const key =
      id + seen.map((parts) => hash(`voter ${JSON.stringify(parts)}`)).reduce((a, b) => hash(`voters ${a}${b}`))
    const known = this.#answers.get(key)
    if (known) return known
    if (!this.#waiting.has(key)) {
      if (this.#waiting.size >= RUNTIME_LIMITS.voterAnswers)
        return rejected(`this member's voters are overloaded, and ${NO_ANSWER}`)
      this.#waiting.set(key, this.#askAll(key, id, shardsIn(committed).name, questions))
    }
    const answered = this.#waiting.get(key)!
    return { verdict: 'pending', onAnswer: (resume) => void answered.then(resume) }
  }

  async #askAll(key: string, id: string, shard: string, questions: readonly Question[]): Promise<void> {
    const verdicts = await Promise.all(questions.map((question) => this.#ask(id, shard, question)))
    this.#answers.set(key, verdicts.find(({ verdict }) => verdict === 'reject') ?? APPROVED)
    this.#waiting.delete(key)
  }

  async #ask(id: string, shard: string, [voter, call]: Question): Promise<Verdict> {
    const { contract, method, via, scope } = call
    const abort = new AbortController()
    const timer = setTimeout(() => abort.abort(), voter.timeoutMs)
    const timedOut = new Promise<never>((_, reject) =>
      abort.signal.addEventListener('abort', () => reject(abort.signal.reason)),
    )
    try {
      // The replica's step is synchronous, and a voter's own code has no place in it.
      await Promise.resolve()
      const events = scope.events
        .slice(...call.events)
        .map(({ contract, name, data }) => ({ contract, name, data: decodeValue(data) }))
      const tx = {
        caller: structuredClone(call.caller),
        origin: scope.origin,
        scheduledBy: scope.scheduledBy,
        via,
        contract,
        method,
        args: decodeValue(call.args),
        events,
      }
      const linked = scope.request.linked?.map(decoded) ?? []
      const ctx = { id, member: this.member(), shard, linked, signal: abort.signal }
      const vote = await Promise.race([timedOut, voter.check(tx, ctx)])
      return verdictOf(vote, voter.name, id, this.log)
    } catch (error) {
      this.log.warn({ id, voter: voter.name, err: error }, 'a voter failed, which counts as a rejection')
      return rejected(
        `${voter.name} ${abort.signal.aborted ? `${NO_ANSWER} within ${voter.timeoutMs} ms` : `failed, and ${NO_ANSWER}`}`,
      )
    } finally {
      clearTimeout(timer)
      timedOut.catch(() => {})
    }
  }
}
