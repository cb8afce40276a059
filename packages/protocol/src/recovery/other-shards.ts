import {
  isHome,
  isSignedByMember,
  quorumAbroad,
  Tally,
  voteAbroad,
  type AttemptId,
  type Certificate,
  type Committee,
  type Hash,
  type Hex,
  type KnownShard,
  type Signed,
  type Verifier,
  type Vote,
} from '@psephos/core'
import { counterpartsOf } from '../shards/counterparts.js'

/** How a member is answering. Only a prompt one is waited for when the outcome is already clear. */
export type Responsiveness = 'prompt' | 'slow' | 'down'

/** How a finisher reaches the members of another shard. */
export interface Reach {
  /** For the member's vote. */
  ask(member: Hex): void
  responsivenessOf(member: Hex): Responsiveness
  onLate?(member: Hex): void
}

interface Asked {
  readonly network: Hex
  readonly epoch: number
  readonly committee: Hash
  readonly reach: Reach
  readonly votes: Map<Hex, Vote>
}

/** What a finisher hears of a spanning attempt from outside: at home from every guest, and in a guest from home. */
export class OtherShards {
  readonly isAtHome: boolean
  readonly #asked: Asked[]
  readonly #ended = new Map<Hex, Signed<'ended'>>()

  constructor(
    private readonly attempt: AttemptId,
    private readonly verifier: Verifier,
    reachOf: (network: Hex) => Reach,
  ) {
    this.isAtHome = isHome(attempt, verifier.network)
    const others = counterpartsOf(attempt, verifier.network)
    this.#asked = others.map((shard) => ({ ...shard, reach: reachOf(shard.network), votes: new Map() }))
  }

  /** Asks those that have not voted, or all: one that has may have a decision since. */
  ask(asksAll: boolean, only?: Hex): void {
    for (const asked of this.#asked) {
      for (const { key } of this.#shardOf(asked)?.current.members ?? [])
        if ((only ?? key) === key && (asksAll || !asked.votes.has(key))) asked.reach.ask(key)
    }
  }

  /** Whether it is news. */
  addVote(vote: Vote): boolean {
    const asked = this.#asked.find(({ network }) => network === vote.shard)
    const committee = asked && this.#committeeOf(asked)
    if (!committee || asked.votes.has(vote.signature.signer) || vote.statement.attempt !== this.attempt) return false
    if (!isSignedByMember(vote, committee, this.#shardOf(asked)!.verifier)) return false
    asked.votes.set(vote.signature.signer, { ...vote, shard: undefined, roster: undefined })
    return true
  }

  /** Only home's latest committee is believed. */
  addEnded(ended: Signed<'ended'>): void {
    const home = this.isAtHome ? undefined : this.#shardOf(this.#asked[0]!)
    if (home && isSignedByMember(ended, home.current, home.verifier)) this.#ended.set(ended.signature.signer, ended)
  }

  /** As they were cast, with all their notes. */
  votesOf(network: Hex): Vote[] {
    return [...(this.#asked.find((asked) => asked.network === network)?.votes.values() ?? [])]
  }

  /** Every guest's commit quorum, once each has one that meets its rules. */
  get quorums(): Vote[] | undefined {
    const quorums: Vote[] = []
    for (const asked of this.#asked) {
      const committee = this.#committeeOf(asked)
      const quorum = committee && quorumAbroad([...asked.votes.values()], committee, asked.network)
      if (!quorum) return undefined
      quorums.push(...quorum)
    }
    return quorums
  }

  /** How those that have not voted are answering. */
  get missing(): Responsiveness[] {
    return this.#asked.flatMap((asked) => this.#silentIn(asked).map((key) => asked.reach.responsivenessOf(key)))
  }

  /** Whether some shard has yet to give as many votes as can be waited for, and still could. It may be further away. */
  get isAwaited(): boolean {
    return this.#asked.some((asked) => {
      const { live = 0 } = this.#committeeOf(asked)?.quorums ?? {}
      const reachable = this.#silentIn(asked).filter((key) => asked.reach.responsivenessOf(key) !== 'down')
      return asked.votes.size < live && asked.votes.size + reachable.length >= live
    })
  }

  /** Those that have not voted are not worth waiting for another time. */
  giveUp(): void {
    for (const asked of this.#asked) for (const key of this.#silentIn(asked)) asked.reach.onLate?.(key)
  }

  /** In a guest: the certificate that its own votes make with what home has said, if any. */
  certificateWith(votes: readonly Vote[], committee: Committee): Certificate | undefined {
    const own = new Tally(votes, committee)
    const aborted = { attempt: this.attempt, digest: null, votes, logged: [] }
    if (own.fast) return aborted
    const home = this.#asked[0]!
    if (this.#tallyOf(home)?.fast) {
      const theirs = [...home.votes.values()].map((vote) => voteAbroad(vote, home.network, false))
      return { ...aborted, foreign: { votes: theirs, word: [] } }
    }
    const latest = this.#shardOf(home)?.current
    if (!latest || latest.epoch < home.epoch) return undefined
    for (const isCommitted of own.commit ? [true, false] : [false]) {
      const word = [...this.#ended.values()].filter(
        ({ statement, signature }) => statement.isCommitted === isCommitted && signature.epoch === latest.epoch,
      )
      if (word.length >= latest.quorums.oneCorrect)
        return { ...aborted, digest: isCommitted ? own.commit!.digest : null, foreign: { votes: [], word } }
    }
    return undefined
  }

  #shardOf({ network }: Asked): KnownShard | undefined {
    return this.verifier.shards.get(network)
  }

  #committeeOf(asked: Asked): Committee | undefined {
    const committee = this.#shardOf(asked)?.committeeOf(asked.epoch)
    return committee?.hash === asked.committee ? committee : undefined
  }

  #tallyOf(asked: Asked): Tally | undefined {
    const committee = this.#committeeOf(asked)
    return committee && new Tally([...asked.votes.values()], committee)
  }

  #silentIn(asked: Asked): Hex[] {
    return (this.#committeeOf(asked)?.members ?? []).map(({ key }) => key).filter((key) => !asked.votes.has(key))
  }
}
