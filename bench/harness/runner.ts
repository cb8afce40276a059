import { Bench, type Figures, type Row, type Settings } from './bench.js'
import { Cluster } from './cluster.js'

/** Measures rows on one build. They share a cluster until `finish`. */
export class Runner {
  #bench: Bench | undefined

  constructor(private readonly settings: Settings) {}

  async measure(row: Row): Promise<Figures> {
    const { settings } = this
    if (!row.network) return row.measure(settings)
    this.#bench ??= new Bench(await Cluster.start(row.network, settings.profileDir !== undefined), settings)
    await this.#bench.cluster.thaw()
    this.#bench.rowName = row.name
    return row.measure(this.#bench)
  }

  /** Leaves the whole machine to others until the next turn: no timer or compaction of ours runs meanwhile. */
  async standAside(): Promise<void> {
    await this.#bench?.cluster.freeze()
  }

  /** Checks every workload's invariant, and stops the cluster. */
  async finish(): Promise<void> {
    await this.#bench?.cluster.thaw()
    await this.#bench?.finish()
    this.#bench = undefined
  }
}
