import type { Hex } from '@psephos/core'
import { Trace } from '../trace.js'
import { Keys } from './keys.js'
import { Network, type Host, type Wiretap } from './network.js'
import { PLOTS, Random } from './random.js'
import { Timeline } from './timeline.js'

/** One network of a world. It hears all that its own hosts send. */
export interface Resident extends Pick<Wiretap, 'spoken' | 'sent'> {
  /** What a trace calls the node with this key, if it is one of its own. */
  labelOf(key: Hex): string | undefined
}

/** What the networks of one run share. As a rule there is one, and with shards there are several. */
export class World {
  readonly timeline = new Timeline()
  /** For the plot: who does what, and when. */
  readonly random: Random
  /** For all that is drawn in answer to the protocol, so that a change to the protocol leaves a seed's plot alone. */
  readonly jitter: Random
  readonly network: Network
  readonly trace: Trace | undefined
  /** How often each path was taken. */
  readonly paths: Record<string, number> = {}
  readonly residents: Resident[] = []
  /** A host that is not here is the first network's. */
  readonly residentOf = new Map<Host, Resident>()

  constructor(
    seed: number,
    print?: (line: string) => void,
    readonly keys = new Keys(),
  ) {
    this.random = new Random(seed % PLOTS)
    this.jitter = new Random(seed ^ 0x5bd1e995)
    const labelOf = (key: Hex) => this.residents.map((one) => one.labelOf(key)).find(Boolean) ?? key.slice(0, 6)
    this.trace = print && new Trace(this.timeline, print, labelOf)
    const listenerTo = (host: Host) => this.residentOf.get(host) ?? this.residents[0]!
    this.network = new Network(this.timeline, this.jitter, {
      spoken: (from, frame) => listenerTo(from).spoken(from, frame),
      sent: (from, to, frame) => listenerTo(from).sent(from, to, frame),
      delivered: (from, to, frame) => this.trace?.frame(from.name, to.name, frame),
    })
  }
}
