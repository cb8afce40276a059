import assert from 'node:assert/strict'
import type { ContractHandle, Ledger, Receipt } from 'psephos'
import type cells from '../contracts/cells.js'
import type { Bench, Workload } from '../harness/bench.js'
import type { Step } from '../harness/load.js'
import { below, several, weighted } from './random.js'

type Handle = ContractHandle<typeof cells>
/** How many increments of a cell committed, and the sum of what they returned. */
type Results = Map<number, { count: number; sum: number }>

const handlesOf = (ledgers: readonly Ledger[]): Handle[] =>
  ledgers.map((ledger) => ledger.contract<typeof cells>('cells'))

/** Read-modify-writes of numbered cells, and adds to one counter. */
export class Cells implements Workload {
  readonly #handles: Handle[]
  readonly #results: Results = new Map()
  #adds = 0n

  constructor(ledgers: readonly Ledger[]) {
    this.#handles = handlesOf(ledgers)
  }

  /** Increments of one of the first `keys` cells, each lane through one of the ledgers. */
  increments(keys: number, ledgers?: readonly Ledger[]): Step {
    const handles = ledgers ? handlesOf(ledgers) : this.#handles
    return async (lane) => {
      const key = below(keys)
      const receipt = await handles[lane % handles.length]!.increment({ key })
      this.#record(key, receipt.result)
      return receipt
    }
  }

  /** YCSB-T as Basil runs it: two reads and two writes. */
  ycsb(pickKey: () => number): Step {
    return (lane) => this.#update(lane, several(2, pickKey), [])
  }

  /** Retwis by its reads and writes: add a user, follow, post, and load a timeline. */
  retwis(pickKey: () => number): Step {
    const update = (reads: number, writes: number): Step => {
      return (lane) => this.#update(lane, several(reads, pickKey), several(writes - reads, pickKey))
    }
    const timeline: Step = async (lane) => void (await this.#of(lane).read({ keys: several(1 + below(10), pickKey) }))
    const pick = weighted([
      [5, update(1, 3)],
      [15, update(2, 2)],
      [30, update(3, 5)],
      [50, timeline],
    ])
    return (lane) => pick()(lane)
  }

  readonly add = async (lane: number): Promise<Receipt> => {
    const receipt = await this.#of(lane).add()
    this.#adds++
    return receipt
  }

  /** Serial increments of a cell return 1 to n, and leave n. */
  async check(): Promise<void> {
    const found: Results = new Map()
    let after: number | undefined
    do {
      const { rows, next } = await this.#of(0).page({ after })
      for (const { key, value } of rows) found.set(key, { count: value, sum: (value * (value + 1)) / 2 })
      after = next
    } while (after !== undefined)
    assert.deepEqual(found, this.#results, 'the cells differ from the receipts')
    assert.equal(await this.#of(0).tally(), this.#adds, 'the counter differs from the receipts')
  }

  #of(lane: number): Handle {
    return this.#handles[lane % this.#handles.length]!
  }

  async #update(lane: number, keys: number[], blind: number[]): Promise<Receipt> {
    const receipt = await this.#of(lane).update({ keys, blind })
    keys.forEach((key, index) => this.#record(key, receipt.result[index]!))
    return receipt
  }

  #record(key: number, result: number): void {
    const { count, sum } = this.#results.get(key) ?? { count: 0, sum: 0 }
    this.#results.set(key, { count: count + 1, sum: sum + result })
  }
}

export const openCells = async (bench: Bench): Promise<Cells> => new Cells(bench.cluster.ledgers)
