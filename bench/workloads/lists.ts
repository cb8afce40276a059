import type { ContractHandle, Ledger } from 'psephos'
import type lists from '../contracts/lists.js'
import type { Bench, Workload } from '../harness/bench.js'
import { inSpans, type Step } from '../harness/load.js'
import { checkHistory, type Operation } from './list-history.js'
import { below, several } from './random.js'

const LIVE_KEYS = 8
/** The live keys move on by one after this many operations, so that lists stay short however long the run. */
const OPERATIONS_PER_KEY = 32
const QUERY_ONE_IN = 3

const handleOf = (ledger: Ledger): ContractHandle<typeof lists> => ledger.contract<typeof lists>('lists')

/** Appends to a few contended lists and reads of them, with a record of every answer. */
export class Lists implements Workload {
  readonly #history: Operation[] = []
  #started = 0

  constructor(private readonly ledger: Ledger) {}

  /** How many transactions and queries have been answered. */
  get answered(): number {
    return this.#history.length
  }

  get #firstLiveKey(): number {
    return Math.floor(this.#started / OPERATIONS_PER_KEY)
  }

  /** Transactions and queries, each lane through one of the ledgers. */
  operationsThrough(ledgers: readonly Ledger[]): Step {
    const handles = ledgers.map(handleOf)
    return async (lane) => {
      const handle = handles[lane % handles.length]!
      const id = this.#started++
      if (below(QUERY_ONE_IN) === 0) {
        const reads = this.#someKeys(4)
        return void this.#history.push({ id, reads, seen: await handle.read({ reads }), appends: [] })
      }
      const [reads, appends] = [this.#someKeys(2), this.#someKeys(1 + below(2))]
      const receipt = await handle.append({ reads, appends, value: id })
      this.#history.push({ id, reads, seen: receipt.result, appends })
      return receipt
    }
  }

  async check(): Promise<void> {
    const found: number[][] = []
    await inSpans(this.#firstLiveKey + LIVE_KEYS, async ({ from, count }) => {
      const reads = Array.from({ length: count }, (_, at) => from + at)
      const span = await handleOf(this.ledger).read({ reads })
      reads.forEach((key, at) => (found[key] = span[at]!))
    })
    checkHistory(this.#history, found)
  }

  #someKeys(most: number): number[] {
    return [...new Set(several(most, () => this.#firstLiveKey + below(LIVE_KEYS)))]
  }
}

export const openLists = async (bench: Bench): Promise<Lists> => new Lists(bench.cluster.ledgers[0]!)
