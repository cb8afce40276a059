import {
  effectsLength,
  type Committee,
  type Effects,
  type GenesisState,
  type Hex,
  type Transaction,
} from '@psephos/core'
import { Inadmissible, type Executor, type StateReader } from '../execution/executor.js'
import type { Disk } from '../host.js'
import { tableOf, versionOf } from '../state/entry.js'
import type { Prefetch } from '../state/prefetch.js'
import { SealedState } from '../state/sealed-state.js'
import { Suspension } from '../state/suspension.js'
import { Tail } from '../state/tail.js'
import { View } from '../state/view.js'
import { KEYS, markerKey } from '../storage/layout.js'
import { Storage } from '../storage/storage.js'
import { execute } from '../voting/execute.js'
import { Discrepancy } from './chain.js'

/** About how much is written to the disk at once. */
const BATCH_LENGTH = 2 * 1024 * 1024

/** How a transaction, executed again, differs from what was certified. */
export interface Difference {
  problem: string
  /** The effects that it had, or else why it was not admitted. */
  repeated?: Effects
  refusal?: Inadmissible['code']
}

/** Executes a ledger again, one transaction after another, with its state on an empty disk that it is given. */
export class Replay {
  readonly #storage: Storage
  readonly #tail: Tail
  #unwrittenLength = 0

  constructor(
    disk: Disk,
    private readonly network: Hex,
    genesisState: GenesisState,
  ) {
    this.#storage = new Storage(disk, () => {})
    this.#tail = new Tail(new SealedState(this.#storage))
    this.#tail.sealed.found(genesisState)
  }

  /** As the transactions applied so far have left it. It cannot be scanned. */
  get state(): StateReader {
    return new View(this.#tail, '~', [], false)
  }

  /**
   * Executes the next transaction and changes nothing. Gives undefined if it has exactly the certified effects.
   * @throws Discrepancy if no executor could have let it commit.
   */
  async repeat(
    executor: Executor,
    id: Hex,
    transaction: Transaction,
    committee: Committee,
  ): Promise<Difference | undefined> {
    const { sealed } = this.#tail
    const { attempt, certificate, effects } = transaction
    const prefetches: Prefetch[] = []
    for (;;) {
      const view = new View(this.#tail, certificate.attempt, prefetches)
      try {
        const run = execute(
          executor,
          this.network,
          committee,
          certificate.attempt,
          { attempt, transactionId: id },
          view,
          Infinity,
        )
        if ('reason' in run) throw new Discrepancy(`it should never have committed (${run.reason}: ${run.detail})`)
        if (run.executed.digest === certificate.digest) return undefined
        const repeated = run.executed.effects
        return { problem: `executed again, it differs in its ${differenceOf(repeated, effects)}`, repeated }
      } catch (thrown) {
        if (thrown instanceof Inadmissible)
          return { problem: `it should never have committed (${thrown.message})`, refusal: thrown.code }
        if (!(thrown instanceof Suspension && 'prefetch' in thrown.cause)) throw thrown
        const range = thrown.cause.prefetch
        await this.#write()
        const rows = await new Promise<Prefetch['rows']>((done) => sealed.scan(range, done))
        prefetches.push({ range, rows, generation: sealed.generationOf(tableOf(range.from)) })
      }
    }
  }

  /** Applies its certified effects. */
  async apply(height: number, id: Hex, transaction: Transaction): Promise<void> {
    const { sealed } = this.#tail
    const { effects, certificate } = transaction
    sealed.fold(height, [{ writes: effects.writes, version: versionOf(certificate.attempt, certificate.digest!) }])
    this.#storage.add(KEYS.state(markerKey(id)), ` ${height}`)
    if ((this.#unwrittenLength += 200 + effectsLength(effects)) > BATCH_LENGTH) await this.#write()
  }

  #write(): Promise<void> {
    this.#unwrittenLength = 0
    return new Promise((done) => this.#storage.commit(done) || done())
  }
}

function differenceOf(a: Effects, b: Effects): string {
  const parts = Object.keys(a) as (keyof Effects)[]
  return parts.filter((part) => JSON.stringify(a[part]) !== JSON.stringify(b[part])).join(', ')
}
