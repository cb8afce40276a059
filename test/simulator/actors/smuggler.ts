import {
  hashIdempotencyKey,
  hashIntent,
  keyOf,
  LEDGER,
  LIMITS,
  type Call,
  type Committee,
  type Grant,
  type Intent,
  type SignedIntent,
} from '@psephos/core'
import { decodeFrame } from '@psephos/protocol'
import type { Cluster } from '../cluster.js'
import { changeTo } from '../sizes.js'
import { someCommittee } from '../inspect.js'
import { Generator } from '../workload/generator.js'
import { callOf, CLAIMS, USERS, type Step } from '../workload/program.js'
import type { Random } from '../world/random.js'
import { Counterfeiter } from './counterfeiter.js'
import { Forger } from './forger.js'
import { Plotter } from './plotter.js'

/** What a smuggler may do, and how often. */
export const CONTRABAND = {
  'an intent twice': 1,
  'an intent in two bundles': 2,
  'a key twice': 1,
  'a claim twice': 1,
  'a rule that is not met': 1,
  'a call after a change of membership': 1,
  'a call past the cap on fuel': 1,
  'a revoked grant': 1,
  'calls that nobody authorized': 3,
  'swapped grants': 1,
  "another's key under a narrow grant": 1,
}
export type Contraband = keyof typeof CONTRABAND

/** A Byzantine driver that hides what must not commit among intents that may. Some users have made it grants. */
export class Smuggler {
  readonly #plotter: Plotter
  readonly #generator: Generator
  readonly #counterfeiter: Counterfeiter

  constructor(
    private readonly cluster: Cluster,
    private readonly random: Random,
  ) {
    this.#plotter = Plotter.join(cluster, random)
    this.#generator = new Generator(
      random,
      cluster.genesis.members.map(({ name }) => name),
    )
    this.#counterfeiter = new Counterfeiter(cluster)
  }

  act(contraband: Contraband): void {
    const { cluster, random } = this
    const committee = someCommittee(cluster)
    if (!committee) return
    cluster.reach(`bundle with ${contraband}`)
    cluster.trace?.note('rogue', `bundles ${contraband}`)
    const drive = (...intents: SignedIntent[]) => this.#drive(intents, committee)
    const own = this.#own()
    const burn: Step = ['burn', LIMITS.bundleFuel / 2]
    switch (contraband) {
      case 'an intent twice':
        return drive(own, this.#granted('carol'), own)
      case 'an intent in two bundles':
        drive(this.#granted('carol'), own)
        return void cluster.timeline.after(random.pick([0, 0.5, 20, 150]), () => drive(own, this.#own()))
      case 'a key twice': {
        const keyed = () => this.#own(undefined, { idempotency: hashIdempotencyKey('twice') })
        return drive(keyed(), keyed())
      }
      case 'a claim twice':
        return drive(...[1, 2].map(() => this.#own([['claim', `${CLAIMS}twice`]])))
      case 'a rule that is not met': {
        const [needed, other = needed] = this.#generator.someMembers(2) as [string, string?]
        const ruleFor = (name: string): Step => ['rule', { threshold: 1, parts: [[name, 1]] }]
        return drive(
          ...random.sample([this.#own([ruleFor(other)]), this.#own([ruleFor(needed), ['oppose', [needed]]])]),
        )
      }
      case 'a call after a change of membership':
        return drive(this.#own(changeTo({ members: committee.members, faults: committee.statedFaults })), own)
      case 'a call past the cap on fuel':
        return drive(this.#own([burn]), this.#own([burn, ['fail']]), own)
      case 'a revoked grant': {
        const revocation = this.#own([['delete', USERS + keyOf(cluster.callers.leaver!)]])
        if (random.chance(0.5)) return drive(this.#granted('leaver'), revocation, this.#granted('leaver'))
        drive(this.#granted('leaver'), revocation)
        return void cluster.timeline.after(15, () => drive(own, this.#granted('leaver')))
      }
      case 'calls that nobody authorized':
        return this.#offerUnauthorized(committee)
      case 'swapped grants':
        return this.#swapGrants()
      case "another's key under a narrow grant":
        return this.#reuseKey(committee)
    }
  }

  /** Each has exactly one flaw. The replicas have first seen the grant that runs out while it was still good. */
  #offerUnauthorized(committee: Committee): void {
    const { cluster, random } = this
    const { nowUs, callers, id: network } = cluster
    const [carol, bob] = [callers.carol!, callers.bob!]
    const lastUse = this.#granted('carol', { untilUs: nowUs - 1 })
    const under = (byCaller: SignedIntent['byCaller'], change?: Partial<Intent>) => ({
      intent: this.#own(undefined, { caller: keyOf(carol), ...change }).intent,
      byCaller,
    })
    const calling = (call: Call, grant: Partial<Grant>) =>
      under(this.#granted('carol', grant).byCaller, { calls: [callOf([]), call] })
    const tables = JSON.stringify({ ordinary: true, writes: [{ contract: 'sim' }, { contract: 'other' }] })
    const { intent: stolen } = this.#own(undefined, { caller: keyOf(carol), driver: keyOf(bob) })
    const flawed: (() => SignedIntent)[] = [
      () => under(null),
      () => under(lastUse.byCaller),
      () => under(this.#granted('bob').byCaller),
      () => under(new Forger(cluster, carol).sign({ type: 'intent', id: hashIntent(network, lastUse.intent) }, 0)),
      () => under(random.pick(this.#counterfeiter.falsely(this.#grant(), keyOf(carol)))),
      () => this.#granted('carol', { fromUs: nowUs + 1 }),
      () => this.#granted('carol', { untilUs: nowUs + LIMITS.grantMs * 1000 }),
      () => this.#granted('carol', { driver: keyOf(bob) }),
      () => calling({ ...callOf([]), contract: 'other' }, { contracts: ['sim'] }),
      () => calling({ contract: LEDGER, method: 'commit', args: tables }, { contracts: ['sim'] }),
      () => calling(callOf([['delete', `${USERS}nobody`]]), { contracts: random.pick([null, ['sim', '_users']]) }),
      () => ({
        intent: stolen,
        byCaller: new Forger(cluster, carol).sign({ type: 'intent', id: hashIntent(network, stolen) }, 0),
      }),
      () => this.#own(undefined, { deadlineUs: nowUs - 1 }),
    ]
    this.#drive([lastUse], committee, nowUs - 1)
    const links = random.sample(this.#plotter.links, 2)
    for (const make of random.sample(flawed, 5)) {
      const intents = [this.#own(), make()]
      const { id } = this.#plotter.attempt(random.chance(0.8) ? intents : intents.reverse(), committee, nowUs, links)
      cluster.history.unauthorized.add(id)
    }
  }

  /** It races the next honest bundle to the replicas, with a forged grant in place of what a caller signed. */
  #swapGrants(): void {
    const { cluster, random } = this
    let isDone = false
    cluster.eavesdroppers.push((frame, from) => {
      if (isDone || !cluster.users.some(({ host }) => host === from)) return
      const attempt = decodeFrame(frame).find((message) => message.type === 'attempt')?.attempt
      if (!attempt) return
      isDone = true
      const { intent } = attempt.intents.at(-1)!
      const byCaller = random.pick(this.#counterfeiter.falsely(this.#grant({ driver: intent.driver }), intent.caller))
      const intents = attempt.intents.with(-1, { intent, byCaller })
      this.#plotter.send(this.#plotter.links, { type: 'attempt', attempt: { ...attempt, intents } })
    })
  }

  /** A duplicate is answered with the first call's receipt, which here is of a contract that the grant does not list. */
  #reuseKey(committee: Committee): void {
    const { users, secrecy, callers } = this.cluster
    const user = this.random.pick(users)
    const options = { timeoutMs: 200, signer: callers.carol, idempotencyKey: 'secret' }
    user.transact([['confide', user.name, secrecy.newMark()]], options, () => {
      const { intent, byCaller } = this.#granted('carol', { contracts: ['other'] })
      const change = { idempotency: hashIdempotencyKey('secret'), calls: [{ ...callOf([]), contract: 'other' }] }
      this.#drive([{ intent: { ...intent, ...change }, byCaller }], committee)
    })
  }

  #own(steps: readonly Step[] = this.#generator.blind(), change?: Partial<Intent>): SignedIntent {
    return { intent: { ...this.#plotter.intend(steps), ...change }, byCaller: null }
  }

  #granted(name: string, change?: Partial<Grant>): SignedIntent {
    const key = this.cluster.callers[name]!
    const { intent } = this.#own(undefined, { caller: keyOf(key) })
    return { intent, byCaller: new Forger(this.cluster, key).sign(this.#grant(change), 0) }
  }

  #grant(change?: Partial<Grant>): Grant {
    const { nowUs } = this.cluster
    const driver = keyOf(this.#plotter.self.key)
    return { type: 'grant', driver, fromUs: nowUs - 1e6, untilUs: nowUs + 1e6, contracts: null, ...change }
  }

  /** Commits it if that can be done at all. */
  #drive(intents: SignedIntent[], committee: Committee, timeUs = this.cluster.nowUs): void {
    const { timeline, network } = this.cluster
    const plotter = this.#plotter
    const roundTripMs = (2.2 * network.weather.latencyUs) / 1000 + 2
    const plot = plotter.attempt(intents, committee, timeUs, plotter.links)
    timeline.after(roundTripMs, () => {
      const decision = plotter.commitOf(plot)
      plotter.log(plot, decision, plotter.links)
      timeline.after(roundTripMs, () => plotter.certify(plot, decision, plotter.links))
    })
  }
}
