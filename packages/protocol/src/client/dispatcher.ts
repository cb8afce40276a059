import type { Hash, Hex } from '@psephos/core'
import type { Part } from '../wire/body.js'
import type { Bundled } from './bundled.js'
import type { BundleReport } from './bundler.js'
import type { ClientContext } from './context.js'
import { SentAttempt } from './sent-attempt.js'
import { SentBody, type Placement, type Turns } from './sent-body.js'

/**
 * Sends each bundle: inside its attempt if the uplink can carry that in time, or it spans shards, and
 * otherwise ahead of it.
 */
export class Dispatcher implements Turns {
  /** Where each intent that was sent ahead is, so that no retry sends it again. */
  readonly #places = new WeakMap<Bundled, { body: SentBody; index: number }>()
  readonly #queue: ((member: Hex) => void)[] = []
  #isUploading = false
  #turn: number | undefined

  constructor(
    private readonly context: () => ClientContext,
    private readonly wake: () => void,
    readonly progress: () => void,
  ) {}

  /** Whether bodies are waiting for the uplink. */
  get isBehind(): boolean {
    return this.#queue.length > 0
  }

  send(bundle: readonly Bundled<ClientContext>[], report: BundleReport): void {
    const context = this.context()
    const unsent = bundle.filter((bundled) => !this.#placeOf(bundled))
    if (bundle[0]!.route || (unsent.length === bundle.length && context.uplink.carries(bundle)))
      return SentAttempt.send(context, bundle, report)
    if (unsent.length > 0) {
      const body = new SentBody(context, unsent, this)
      unsent.forEach((bundled, index) => this.#places.set(bundled, { body, index }))
    }
    const bodies = new Set(bundle.map((bundled) => this.#places.get(bundled)!.body))
    const placements: Placement[] = []
    for (const body of bodies)
      body.place((placement) => placements.push(placement) === bodies.size && this.#placed(bundle, report, placements))
  }

  take(start: (member: Hex) => void): void {
    this.#queue.push(start)
    this.wake()
  }

  pass(): void {
    this.#isUploading = false
    if (this.isBehind) this.wake()
  }

  /** Starts the next upload. Call it only when all that the driver has asked to sign is signed. */
  advance(): void {
    const context = this.context()
    while (!this.#isUploading && this.isBehind) {
      const { members } = context.epochs.current
      const reachable = members.filter(({ key }) => context.responsivenessOf(key) !== 'down')
      if (reachable.length === 0) return
      const prompt = reachable.filter(({ key }) => context.responsivenessOf(key) === 'prompt')
      const choice = prompt.length >= context.epochs.current.quorums.oneSound ? prompt : reachable
      // Members take turns, so that none carries every driver's bodies, and a faulty one meets few.
      this.#turn = (this.#turn ?? context.random(1)[0]!) + 1
      this.#isUploading = true
      this.#queue.shift()!(choice[this.#turn % choice.length]!.key)
    }
  }

  #placed(all: readonly Bundled<ClientContext>[], report: BundleReport, placements: readonly Placement[]): void {
    const bundle = all.filter(({ isWaiting }) => isWaiting)
    if (placements.includes('slow')) {
      report.troubled()
      report.ended()
      for (const bundled of bundle) {
        this.#places.delete(bundled)
        // Its neighbours' weight is no reason to refuse a call.
        if (all.length === 1) bundled.onUnsendable()
        else bundled.onLapsed()
      }
    } else if (placements.includes('lapsed')) {
      report.ended()
      for (const bundled of bundle) bundled.onLapsed()
    } else if (placements.includes('refused')) {
      // The whole attempt earns each intent its own verdict.
      for (const bundled of bundle) this.#places.delete(bundled)
      SentAttempt.send(this.context(), bundle, report)
    } else SentAttempt.send(this.context(), bundle, report, (stamped) => this.#partsOf(stamped))
  }

  #placeOf(bundled: Bundled): { body: SentBody; index: number } | undefined {
    const place = this.#places.get(bundled)
    if (!place || place.body.hasLapsed) return undefined
    // The grant that it went with serves as long as it lasts.
    const { byCaller } = place.body.intents[place.index]!
    if (byCaller?.statement.type === 'grant') bundled.latestUs = Math.min(bundled.latestUs, byCaller.statement.untilUs)
    return place
  }

  #partsOf(bundle: readonly Bundled[]): Part[] {
    const parts: [Hash, number, number][] = []
    for (const bundled of bundle) {
      const { body, index } = this.#places.get(bundled)!
      const last = parts.at(-1)
      if (last?.[0] === body.name && last[1] + last[2] === index) last[2]++
      else parts.push([body.name, index, 1])
    }
    return parts
  }
}
