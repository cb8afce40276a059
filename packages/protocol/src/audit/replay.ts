import {
  effectsCodec,
  encode,
  runLength,
  transactionIdsOf,
  type AbortReason,
  type Committee,
  type Effects,
  type GenesisState,
  type Hex,
  type Bundle,
} from '@psephos/core'
import type { Executor, StateReader } from '../execution/executor.js'
import type { Disk } from '../host.js'
import { Prefetches } from '../state/prefetch.js'
import { runAlone } from '../state/scheduler.js'
import { SealedState } from '../state/sealed-state.js'
import { LATEST, Versions } from '../state/versions.js'
import { Workspace } from '../state/workspace.js'
import { KEYS, markerKey } from '../storage/layout.js'
import { Storage } from '../storage/storage.js'
import { execute } from '../voting/execute.js'

/** About how much is written to the disk at once. */
const BATCH_LENGTH = 2 * 1024 * 1024

/** How a transaction, executed again, differs from what was certified. */
export interface Difference {
  /** Its place in its bundle. */
  index: number
  problem: string
  /** The effects that it had, or else why it was not admitted. */
  repeated?: Effects
  refusal?: AbortReason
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
   * Executes the next bundle and changes nothing. Gives undefined if it has exactly the certified effects.
   */
  async repeat(
    executor: Executor,
    { attempt, certificate, effects }: Bundle,
    committee: Committee,
  ): Promise<Difference | undefined> {
    const { network } = this
    const prefetches = new Prefetches(this.#versions.sealed)
    // A scan waits for what is still to be written.
    const fetch: Prefetches['fetch'] = (...request) => void this.#write().then(() => prefetches.fetch(...request))
    const contents = { attempt, ids: transactionIdsOf(network, attempt) }
    const run = await runAlone({ fetch }, () =>
      execute(
        { executor, network, committee, sealedUs: Infinity },
        contents,
        new Workspace(this.#versions, certificate.attempt, prefetches),
      ),
    )
    const [objection] = run.objections
    if (objection) {
      const { index = 0, reason, detail = '' } = objection
      return { index, problem: `it should never have committed (${reason}: ${detail})`, refusal: reason }
    }
    const index = effects.findIndex((one, at) => encode(effectsCodec, one) !== encode(effectsCodec, run.effects[at]!))
    const repeated = run.effects[index]
    return (
      repeated && {
        index,
        problem: `executed again, it differs in its ${differenceOf(repeated, effects[index]!)}`,
        repeated,
      }
    )
  }

  /** Applies its certified effects. */
  async apply(height: number, bundle: Bundle): Promise<void> {
    this.#versions.sealed.fold(height, [bundle])
    for (const id of transactionIdsOf(this.network, bundle.attempt))
      this.#storage.add(KEYS.state(markerKey(id)), ` ${height}`)
    if ((this.#unwrittenLength += 200 * bundle.effects.length + runLength(bundle)) > BATCH_LENGTH) await this.#write()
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
