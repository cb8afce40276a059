import { argumentsLength, Recent, votesIn, votesLength, type Call, type Hex, type Intent } from '@psephos/core'
import type { AttemptRecord } from '@psephos/protocol'
import { EXPLORER_LIMITS } from './limits.js'
import { traceOf, type Trace } from './pages/trace.js'
import type { Sample } from './shared/api.js'
import type { Source } from './source.js'

/** The commits of each second from which its latency is estimated. */
const LATENCY_SAMPLES = 1000

/** What was seen of a transaction on its way, which the ledger does not keep. */
export interface Sighting {
  committedMs: number
  heldOn: string | undefined
}

/** With those that other shards have disclosed. */
function callsIn(intent: Intent | undefined): readonly Call[] {
  const { calls = [], parts } = intent ?? {}
  return parts
    ? parts.flatMap((part) => (part.type === 'shown' ? part.calls : part.type === 'own' ? calls : []))
    : calls
}

function lengthOf({ intent, attempts, abort }: Trace): number {
  const votes = attempts.flatMap(({ ballot, own }) => ballot?.votes ?? own ?? [])
  const signed = abort ? votesIn(abort) : []
  const calls = callsIn(intent)
  return votes.reduce(
    (length, { detail = '', path = '' }) => length + 100 + detail.length + path.length,
    1000 +
      500 * (signed.length + (abort?.foreign?.word.length ?? 0)) +
      votesLength(signed) +
      400 * calls.length +
      argumentsLength(calls),
  )
}

/**
 * What the explorer remembers, in bounded memory. Attempts that never commit are always noted, as sealing forgets
 * them. Commits are looked at only while a page is open.
 */
export class Activity {
  readonly samples: Sample[] = []
  readonly #discarded = new Recent<Hex, Trace>(EXPLORER_LIMITS.discardedLength / 2, (_, trace) => lengthOf(trace))
  readonly #lastDiscarded = new Set<Hex>()
  readonly #sightings = new Recent<Hex, Sighting>(EXPLORER_LIMITS.sightings)
  #latenciesMs: number[] = []
  #commits = 0
  #counted = { fastCommits: 0, slowCommits: 0 }
  #openUntilMs = 0
  readonly #timer = setInterval(() => this.#sample(), 1000).unref()
  readonly #unwatch: () => void

  constructor(private readonly source: Source) {
    this.#unwatch = source.options.replica.watch((event) => {
      if (event.type === 'discarded')
        event.record.contents?.ids.forEach((id, index) => this.#discard(id, event.record, index))
      else if (this.#openUntilMs > 0 && event.type === 'decided' && event.record.bundle)
        for (const id of event.record.contents!.ids) this.#commit(id, event.record)
    })
  }

  /** A page has asked for something. */
  touch(): void {
    this.#openUntilMs = performance.now() + EXPLORER_LIMITS.openMs
  }

  discarded(id: Hex): Trace | undefined {
    return this.#discarded.get(id)
  }

  discardedIds(): Hex[] {
    return this.#discarded.keys()
  }

  lastDiscarded(): Hex[] {
    return [...this.#lastDiscarded]
  }

  sighting(id: Hex): Sighting | undefined {
    return this.#sightings.get(id)
  }

  stop(): void {
    clearInterval(this.#timer)
    this.#unwatch()
  }

  #commit(id: Hex, { heldOn, timeUs }: Readonly<AttemptRecord>): void {
    const committedMs = Date.now()
    this.#sightings.set(id, { committedMs, heldOn })
    // Reservoir sampling, so that the end of a busy second counts as much as its start.
    const slot = ++this.#commits <= LATENCY_SAMPLES ? this.#commits - 1 : Math.floor(Math.random() * this.#commits)
    if (slot < LATENCY_SAMPLES) this.#latenciesMs[slot] = Math.max(0, committedMs - timeUs / 1000)
  }

  #discard(id: Hex, record: Readonly<AttemptRecord>, index: number): void {
    const trace = traceOf(this.source, record, index, this.#discarded.get(id))
    const isLarge = argumentsLength(callsIn(trace.intent)) > EXPLORER_LIMITS.discardedArgumentsLength
    this.#discarded.set(id, isLarge ? { ...trace, intent: undefined } : trace)
    this.#lastDiscarded.delete(id)
    this.#lastDiscarded.add(id)
    if (this.#lastDiscarded.size > EXPLORER_LIMITS.pageRows) this.#lastDiscarded.delete(this.lastDiscarded()[0]!)
  }

  #sample(): void {
    const { fastCommits, slowCommits } = this.source.options.replica.status().counters
    const sorted = this.#latenciesMs.sort((a, b) => a - b)
    const at = (share: number): number => Math.round(10 * sorted[Math.floor(share * sorted.length)]!) / 10
    this.samples.push({
      timeMs: Date.now(),
      fast: fastCommits - this.#counted.fastCommits,
      slow: slowCommits - this.#counted.slowCommits,
      latencyMs: sorted.length > 0 ? { median: at(0.5), p99: at(0.99) } : undefined,
    })
    if (this.samples.length > EXPLORER_LIMITS.chartSeconds) this.samples.shift()
    this.#counted = { fastCommits, slowCommits }
    this.#latenciesMs = []
    this.#commits = 0
    if (performance.now() > this.#openUntilMs) this.#openUntilMs = 0
  }
}
