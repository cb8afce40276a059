import {
  effectsLength,
  type Committee,
  type Effects,
  type GenesisState,
  type Hex,
  type Transaction,
} from '@psephos/core'
import { Inadmissible, type Executor } from '../execution/executor.js'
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

/** Executes a ledger again, one transaction after another, with its state on an empty disk that it is given. */
export class Replay {
  readonly #storage: Storage
  readonly #tail: Tail
  #unwrittenLength = 0

  constructor(
    disk: Disk,
    private readonly executor: Executor,
    genesisState: GenesisState,
  ) {
    this.#storage = new Storage(disk, () => {})
    this.#tail = new Tail(new SealedState(this.#storage))
    this.#tail.sealed.found(genesisState)
  }

  /** @throws Discrepancy unless it has exactly the certified effects. */
  async apply(height: number, id: Hex, transaction: Transaction, committee: Committee): Promise<void> {
    const { sealed } = this.#tail
    const prefetches: Prefetch[] = []
    for (let wanted; (wanted = this.#run(id, transaction, committee, prefetches));) {
      const range = wanted
      await this.#write()
      const rows = await new Promise<Prefetch['rows']>((done) => sealed.scan(range, done))
      prefetches.push({ range, rows, generation: sealed.generationOf(tableOf(range.from)) })
    }
    const { effects, certificate } = transaction
    sealed.fold(height, [{ writes: effects.writes, version: versionOf(certificate.attempt, certificate.digest!) }])
    this.#storage.set(KEYS.state(markerKey(id)), ` ${height}`)
    if ((this.#unwrittenLength += 200 + effectsLength(effects)) > BATCH_LENGTH) await this.#write()
  }

  /** Gives a range if it needs one from the disk first. */
  #run(
    transactionId: Hex,
    { attempt, certificate, effects }: Transaction,
    committee: Committee,
    prefetches: Prefetch[],
  ): Prefetch['range'] | undefined {
    const view = new View(this.#tail, certificate.attempt, prefetches)
    try {
      const run = execute(this.executor, committee, certificate.attempt, { attempt, transactionId }, view, Infinity)
      if ('reason' in run) throw new Discrepancy(`it should never have committed (${run.reason}: ${run.detail})`)
      if (run.executed.digest === certificate.digest) return undefined
      throw new Discrepancy(`executed again, it differs in its ${differenceOf(run.executed.effects, effects)}`)
    } catch (thrown) {
      if (thrown instanceof Suspension && 'prefetch' in thrown.cause) return thrown.cause.prefetch
      if (thrown instanceof Inadmissible) throw new Discrepancy(`it should never have committed (${thrown.message})`)
      throw thrown
    }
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
