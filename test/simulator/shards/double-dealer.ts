import {
  attemptIdOf,
  certificateFor,
  Committee,
  hashIntent,
  hashPart,
  partSaltOf,
  voteAbroad,
  type AttemptId,
  type Certificate,
  type Decision,
  type Intent,
  type Part,
  type Span,
  type Vote,
} from '@psephos/core'
import type { Link } from '@psephos/protocol'
import { ABORT, Plotter, voteFor, type Plot } from '../actors/plotter.js'
import { memberOf, type Cluster } from '../cluster.js'
import { callOf, USERS, type Step } from '../workload/program.js'
import type { Random } from '../world/random.js'
import { committeeIn, type Consortium } from './consortium.js'
import { asQuorumOf, forgedQuorums, forgedWords } from './forgeries.js'

/** How the parts that it offers differ from a correct driver's, and how often. */
export const TRICKS = {
  'true parts': 4,
  'a part withheld': 4,
  'a part shown to few': 3,
  'a part opposed': 1,
  'a part that fails': 1,
  'a built-in call': 1,
  'another part': 1,
  'another time': 1.5,
  'another home': 1,
  /** It needs three shards, and is common where there are. */
  'a shorter span': 8,
  'a part alone': 1,
  'a disclosure altered': 1,
  'a disclosure stripped': 1,
  'another epoch': 1.5,
  'a made-up committee': 1,
}

/** What it then does with the votes. */
export const ENDINGS = {
  abandons: 2,
  commits: 7,
  'logs both': 2,
  'leaves the guests out': 1.5,
  'passes home off as a guest': 1,
  'passes itself off as a guest': 1,
  'decides in each shard': 1.5,
  'swaps certificates': 1,
  'forges a quorum': 1.5,
  'forges a word': 3,
}

/** One part, as it is to be offered to its shard. */
export interface Draft {
  shard: Cluster
  plotter: Plotter
  committee: Committee
  intent: Intent
  timeUs: number
  id: AttemptId
  links: Link[]
}

export type Offered = Draft & { plot: Plot }

/** A Byzantine client of every shard, which shows them different things. It holds all their faulty members' keys. */
export class DoubleDealer {
  readonly #random: Random
  readonly #plotters: Map<Cluster, Plotter>

  constructor(private readonly consortium: Consortium) {
    this.#random = consortium.world.random
    this.#plotters = new Map(consortium.shards.map((shard) => [shard, Plotter.join(shard)]))
  }

  act(shards: readonly Cluster[], trick: keyof typeof TRICKS, ending: keyof typeof ENDINGS): void {
    const { first } = this.consortium
    first.reach(`dealer offers ${trick}`)
    first.reach(`dealer ${ending}`)
    first.trace?.note('dealer', `offers ${trick} to ${shards.map(({ genesis }) => genesis.name)}, and ${ending}`)
    const deal = this.offer(this.#spoiled(shards, trick))
    this.soon(() => this.#end(deal, trick === 'a part alone' ? 'decides in each shard' : ending))
  }

  /** As a correct driver would make them, home first. */
  draft(
    shards: readonly Cluster[],
    stepsIn = ({ generator }: Cluster): Step[] => generator.blind(),
    isDisclosed = this.#random.chance(0.3),
  ): Draft[] {
    const intents = shards.map((shard) => this.#plotters.get(shard)!.intend(stepsIn(shard)))
    const seen = intents.map((intent, at): Part => {
      const [shard, salt, calls] = [shards[at]!.id, partSaltOf(intent), intent.calls]
      return isDisclosed
        ? { type: 'shown', shard, salt, calls }
        : { type: 'hidden', shard, hash: hashPart(salt, calls) }
    })
    const drafts = shards.map((shard, at): Draft => {
      const plotter = this.#plotters.get(shard)!
      const intent = { ...intents[at]!, parts: seen.with(at, { type: 'own', isDisclosed }) }
      const { links } = plotter
      return { shard, plotter, committee: committeeIn(shard), intent, timeUs: shard.nowUs, id: '', links }
    })
    return drafts.map((draft) => under(spanOfAll(drafts), draft))
  }

  offer(drafts: readonly Draft[]): Offered[] {
    return drafts.map((draft) => {
      const { plotter, intent, committee, timeUs, links, id } = draft
      return { ...draft, plot: plotter.attempt(intent, committee, timeUs, links, id) }
    })
  }

  /** Asks home to log the commit, whether or not these votes are enough. */
  log([home, ...guests]: readonly Offered[], links = home!.plotter.links, foreign = guests.flatMap(quorumOf)): void {
    const { plotter, plot } = home!
    const decision = commitOf(home!)
    plotter.log(plot, decision, links, [...plotter.votesFor(plot, decision), ...foreign])
  }

  /** The best that it has at home. */
  certificateOf([home, ...guests]: readonly Offered[], decision: Decision = commitOf(home!)): Certificate {
    const foreign = decision.digest ? { votes: guests.flatMap(quorumOf), word: [] } : undefined
    return { ...home!.plotter.certificateOf(home!.plot, decision), foreign }
  }

  /** After about a round trip. */
  soon(action: () => void): void {
    const { timeline, network } = this.consortium.world
    timeline.after((2.2 * network.weather.latencyUs) / 1000 + 2, action)
  }

  #spoiled(shards: readonly Cluster[], trick: keyof typeof TRICKS): Draft[] {
    const random = this.#random
    const at = random.between(0, shards.length - 1)
    const extras: Partial<Record<typeof trick, Step>> = {
      'a part opposed': ['oppose', shards[at]!.generator.someMembers(random.between(1, 3))],
      'a part that fails': ['fail'],
      'a built-in call': ['delete', `${USERS}nobody`],
    }
    const stepsIn = (shard: Cluster): Step[] => [
      ...(shard === shards[at] && extras[trick] ? [extras[trick]] : []),
      ...(random.chance(0.7) ? shard.generator.blind() : shard.generator.plain()),
    ]
    const drafts = this.draft(shards, stepsIn, trick.startsWith('a disclosure') || undefined)
    const span = spanOfAll(drafts)
    const odd = drafts[at]!
    const { intent } = odd
    const other = [callOf(odd.shard.generator.blind())]
    /** Under the id that the others have, or under its own. */
    const changed = (change: Partial<Draft>) =>
      drafts.with(at, random.chance(0.6) ? { ...odd, ...change } : under(span, { ...odd, ...change }))
    const reshown = (change: (part: Part & { type: 'shown' }) => Part) =>
      changed({
        intent: { ...intent, parts: intent.parts!.map((part) => (part.type === 'shown' ? change(part) : part)) },
      })
    switch (trick) {
      case 'a part withheld':
        return drafts.with(at, { ...odd, links: [] })
      case 'a part shown to few':
        return drafts.with(at, { ...odd, links: this.#some(odd) })
      case 'another part':
        return changed({ intent: { ...intent, calls: other } })
      case 'another time':
        return changed({ timeUs: odd.timeUs + random.pick([-9000, -1, 1, 9000]) })
      case 'another home':
        return drafts.map((draft, place) => under([span[place]!, ...span.toSpliced(place, 1)], draft))
      case 'a shorter span':
        return drafts.length > 2 ? drafts.slice(0, -1).map((draft) => under(span.slice(0, -1), draft)) : drafts
      case 'a part alone':
        return [under(odd.committee.epoch, odd)]
      case 'a disclosure altered':
        return reshown((part) => ({ ...part, calls: other }))
      case 'a disclosure stripped':
        return reshown((part) => ({ type: 'hidden', shard: part.shard, hash: hashPart(part.salt, part.calls) }))
      case 'another epoch': {
        const { epoch } = odd.committee
        return drafts.map((draft) => under(span.with(at, { ...span[at]!, epoch: epoch > 0 ? epoch - 1 : 1 }), draft))
      }
      case 'a made-up committee': {
        const madeUp = drafts.with(-1, { ...usurped(drafts.at(-1)!), links: [] })
        return madeUp.map((draft) => under(spanOfAll(madeUp), draft))
      }
      default:
        return drafts
    }
  }

  #end(deal: readonly Offered[], ending: keyof typeof ENDINGS): void {
    const random = this.#random
    const [home, ...guests] = deal as [Offered, ...Offered[]]
    const { plotter, plot } = home
    switch (ending) {
      case 'abandons':
        return
      case 'commits':
        this.log(deal, random.chance(0.7) ? plotter.links : this.#some(home))
        break
      case 'logs both': {
        const few = this.#some(home)
        this.log(deal, few)
        plotter.log(plot, ABORT, plotter.links)
        this.soon(() => plotter.lock(plot, this.#some(home)))
        break
      }
      case 'leaves the guests out':
        this.log(deal, undefined, random.chance(0.5) ? [] : guests.flatMap((guest) => quorumOf(guest).slice(0, 1)))
        break
      case 'passes home off as a guest':
        this.log(
          deal,
          undefined,
          guests.flatMap(({ shard, committee }) =>
            quorumOf({ ...home, shard, committee: random.pick([committee, home.committee]) }),
          ),
        )
        break
      case 'passes itself off as a guest':
        this.log(deal, undefined, guests.map(usurped).flatMap(quorumOf))
        break
      case 'decides in each shard':
        return deal.forEach((part) => this.#decideAlone(part))
      case 'swaps certificates':
        this.log(deal)
        return this.soon(() => this.#swap(deal))
      case 'forges a quorum':
        for (const votes of forgedQuorums(guests, plot.id)) this.log(deal, undefined, votes)
        return
      case 'forges a word':
        for (const guest of guests) for (const forged of forgedWords(home, guest)) this.#show(guest, forged)
        return
    }
    this.soon(() => {
      for (const decision of [ABORT, commitOf(home)]) {
        const certificate = this.certificateOf(deal, decision)
        for (const part of deal) {
          if (random.chance(0.3)) continue
          this.#show(part, part === home ? certificate : certificateFor(part.shard.id, certificate))
        }
      }
    })
  }

  /** As if the attempt were that shard's own: on the fast path, and by its log. */
  #decideAlone(part: Offered): void {
    const { plotter, plot } = part
    const decision = this.#random.chance(0.7) ? commitOf(part) : ABORT
    plotter.certify(plot, decision, this.#some(part))
    plotter.log(plot, decision, plotter.links)
    this.soon(() => plotter.certify(plot, decision, plotter.links))
  }

  /** Each shard is shown the others' certificates as they are, and their aborts as its own foreign votes. */
  #swap(deal: readonly Offered[]): void {
    for (const from of deal) {
      const aborted = from.plotter.certificateOf(from.plot, ABORT)
      const foreign = { votes: aborted.votes.map((vote) => voteAbroad(vote, from.shard.id, false)), word: [] }
      const certificates = [this.certificateOf(deal), aborted, { ...aborted, votes: [], logged: [], foreign }]
      for (const to of deal) if (to !== from) for (const certificate of certificates) this.#show(to, certificate)
    }
  }

  #show(part: Draft, certificate: Certificate): void {
    part.plotter.send(this.#some(part), { type: 'decided', certificate })
  }

  #some({ plotter: { links } }: Draft): Link[] {
    return this.#random.sample(links, this.#random.between(1, links.length))
  }
}

export function spanOfAll(drafts: readonly Draft[]): Span {
  return drafts.map(({ shard, committee }) => ({
    network: shard.id,
    epoch: committee.epoch,
    committee: committee.hash,
  }))
}

/** With the id that its contents have under that span, or as a local attempt of that epoch. */
export function under(where: Span | number, draft: Draft): Draft {
  return { ...draft, id: attemptIdOf(hashIntent(draft.shard.id, draft.intent), where, draft.timeUs) }
}

/** With no vote for it, that of a digest which only its accomplices sign. */
function commitOf({ plotter, plot }: Offered): Decision {
  const decision = plotter.commitOf(plot)
  return decision.digest ? decision : { digest: plotter.self.madeUpHash(), strict: true }
}

/** With a committee of which the dealer is the one member. */
function usurped<D extends Draft>(part: D): D {
  return { ...part, committee: new Committee(part.committee.epoch, [memberOf('dealer', part.plotter.self.key)]) }
}

/** As much of a commit quorum as it has, as home is shown it. */
function quorumOf(part: Offered): Vote[] {
  const decision = commitOf(part)
  const { plotter, plot, shard, committee } = part
  const own = plotter.self.sign(voteFor(plot.id, decision), committee.epoch)
  const votes = committee.memberOf(own.signature.signer) ? [own] : plotter.votesFor(plot, decision)
  const matching = votes.filter(({ statement }) => statement.type === 'commit' && statement.digest === decision.digest)
  return asQuorumOf({ shard, committee }, matching)
}
