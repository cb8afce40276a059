import { keyOf, LIMITS, type KeyPair } from '@psephos/core'
import type { Session } from '@psephos/protocol'
import type { CallOptions, User } from '../actors/user.js'
import type { Cluster } from '../cluster.js'
import { PLOTS, Random } from '../world/random.js'
import { Generator } from './generator.js'
import { CLAIMS, USERS, type Step } from './program.js'

type Call = readonly [steps: readonly Step[], options: CallOptions]

/** A call that needs a new grant leaves a turn of its client's event loop later than others. */
const TURN_MS = 0.03

/** The other callers of a story's drivers, whose calls share bundles with the plot's. Its draws are its own. */
export class Crowd {
  readonly #random: Random
  readonly #generator: Generator
  /** The chance that a call has company. */
  readonly #density: number
  readonly #kinds: Record<'plain' | 'any' | 'claim' | 'keyed' | 'burn' | 'invalid' | 'revoke', number>
  readonly #waiting: Call[] = []
  readonly #sessions = new Map<string, Session | undefined>()

  constructor(private readonly cluster: Cluster) {
    const random = (this.#random = new Random(2 * PLOTS + (cluster.options.seed % PLOTS)))
    this.#generator = new Generator(
      random,
      cluster.genesis.members.map(({ name }) => name),
    )
    this.#density = random.pick([0, 0.3, 0.6, 0.8, 1, 1])
    const rare = () => random.pick([0, 0, 0, 0, 0, 12])
    this.#kinds = { plain: 6, any: 4, claim: rare(), keyed: rare(), burn: rare(), invalid: 0.4, revoke: rare() / 3 }
  }

  /** Makes the call alone, or has it wait for others to share a bundle with. */
  transact(user: User, steps: readonly Step[], options: CallOptions): void {
    const random = this.#random
    if (!random.chance(this.#density)) return void user.transact(steps, options)
    if (this.#waiting.push([steps, options]) === 1)
      this.cluster.timeline.after(random.pick([2, 12, 12]), () => this.#sendWaiting(user))
  }

  /** Makes a plain call, to share a bundle with the one that is made next. */
  precede(user: User, timeoutMs: number): void {
    if (this.#density === 0) return
    const session = this.#random.pick([undefined, { lastsMs: 60_000, contracts: null }])
    user.transact(this.#generator.blind(), { timeoutMs, signer: this.cluster.callers.carol, session })
    if (session) this.cluster.run(TURN_MS)
  }

  /** Makes the calls as one bundle, or so close together that each runs on top of the last before that is decided. */
  burst(user: User, calls: readonly Step[][], options: CallOptions): void {
    const gapMs = this.#random.chance(this.#density * 0.6) ? 0 : TURN_MS
    calls.forEach((steps, at) => this.cluster.timeline.after(at * gapMs, () => user.transact(steps, options)))
  }

  #sendWaiting(user: User): void {
    const random = this.#random
    const known = this.#sessions.size
    const calls = this.#waiting
      .splice(0)
      .map(([steps, options]): Call => [
        steps,
        options.signer ? options : { ...options, ...this.#callerOf(user, random.pick(['bob', 'carol'])) },
      ])
    const count = random.between(calls.length > 1 ? 0 : 1, 2)
    for (let added = 0; added < count; added++) calls.push(this.#callBy(user, calls[0]![1].timeoutMs))
    const areGrantsDue = this.#sessions.size > known
    for (const call of random.sample(calls)) {
      if (call[1].session || !areGrantsDue) user.transact(...call)
      else this.cluster.timeline.after(TURN_MS, () => user.transact(...call))
    }
  }

  #callBy(user: User, timeoutMs: number): Call {
    const random = this.#random
    const generator = this.#generator
    const by = (name = random.pick(['bob', 'carol', 'leaver'])) => ({ timeoutMs, ...this.#callerOf(user, name) })
    switch (random.weighted(this.#kinds)) {
      case 'plain':
        return [generator.plain(), by()]
      case 'any':
        return [generator.transaction(), by()]
      case 'claim':
        return [[['claim', CLAIMS + random.between(0, 1)]], by()]
      case 'keyed':
        return [[['put', generator.someRow(), 0]], { ...by('bob'), idempotencyKey: 'crowd' }]
      case 'burn':
        return [[...generator.blind(), ['burn', LIMITS.bundleFuel / random.pick([1, 2])]], by()]
      case 'invalid':
        return [[...generator.blind(), ['invalid']], by()]
      case 'revoke':
        return [[['delete', USERS + keyOf(this.cluster.callers.leaver!)]], by('bob')]
    }
  }

  /** Each caller keeps to one way with a driver: it signs every call, or makes grants, long or short, wide or narrow. */
  #callerOf(user: User, name: string): { signer: KeyPair; session: Session | undefined } {
    const random = this.#random
    const pair = `${user.name} ${name}`
    if (!this.#sessions.has(pair)) {
      const session = { lastsMs: random.pick([40, 60_000]), contracts: random.pick([null, null, ['sim'], ['other']]) }
      this.#sessions.set(pair, random.chance(0.6) ? session : undefined)
    }
    return { signer: this.cluster.callers[name]!, session: this.#sessions.get(pair) }
  }
}
