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
import { versionOf } from '../state/entry.js'
import { Prefetches } from '../state/prefetch.js'
import { runAlone } from '../state/scheduler.js'
import { SealedState } from '../state/sealed-state.js'
import { LATEST, Versions } from '../state/versions.js'
import { Workspace } from '../state/workspace.js'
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
  readonly #versions: Versions
  #unwrittenLength = 0

  constructor(
    disk: Disk,
    private readonly network: Hex,
    genesisState: GenesisState,
  ) {
    this.#storage = new Storage(disk, () => {})
    this.#versions = new Versions(new SealedState(this.#storage))
    this.#versions.sealed.found(genesisState)
  }

  /** As the transactions applied so far have left it. It cannot be scanned. */
  get state(): StateReader {
    return new Workspace(this.#versions, LATEST, undefined, false)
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
    const { attempt, certificate, effects } = transaction
    const prefetches = new Prefetches(this.#versions.sealed)
    // A scan waits for what is still to be written.
    const fetch: Prefetches['fetch'] = (...request) => void this.#write().then(() => prefetches.fetch(...request))
    try {
      const run = await runAlone({ fetch }, () => {
        const workspace = new Workspace(this.#versions, certificate.attempt, prefetches)
        return execute(
          executor,
          this.network,
          committee,
          certificate.attempt,
          { attempt, transactionId: id },
          workspace,
          Infinity,
        )
      })
      if ('reason' in run) throw new Discrepancy(`it should never have committed (${run.reason}: ${run.detail})`)
      if (run.executed.digest === certificate.digest) return undefined
      const repeated = run.executed.effects
      return { problem: `executed again, it differs in its ${differenceOf(repeated, effects)}`, repeated }
    } catch (thrown) {
      if (thrown instanceof Inadmissible)
        return { problem: `it should never have committed (${thrown.message})`, refusal: thrown.code }
      throw thrown
    }
  }

  /** Applies its certified effects. */
  async apply(height: number, id: Hex, transaction: Transaction): Promise<void> {
    const { sealed } = this.#versions
    const { effects, certificate } = transaction
    sealed.fold(height, [{ writes: effects.writes, version: versionOf(certificate.attempt, certificate.digest!) }])
    this.#storage.add(KEYS.state(markerKey(id)), ` ${height}`)
    if ((this.#unwrittenLength += 200 + effectsLength(effects)) > BATCH_LENGTH) await this.#write()
  }

  #write(): Promise<void> {
    this.#unwrittenLength = 0
    return this.#storage.written()
  }
}

function differenceOf(a: Effects, b: Effects): string {
  const parts = Object.keys(a) as (keyof Effects)[]
  return parts.filter((part) => JSON.stringify(a[part]) !== JSON.stringify(b[part])).join(', ')
}
