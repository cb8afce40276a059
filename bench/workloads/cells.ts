import assert from 'node:assert/strict'
import type { ContractHandle, Ledger, Receipt } from 'psephos'
import type cells from '../contracts/cells.js'
import type { Bench, Workload } from '../harness/bench.js'
import { inSpans, type Step } from '../harness/load.js'
import { below } from './random.js'

type Handle = ContractHandle<typeof cells>

const handlesOf = (ledgers: readonly Ledger[]): Handle[] =>
  ledgers.map((ledger) => ledger.contract<typeof cells>('cells'))

/** Read-modify-writes of numbered cells, and adds to one counter. */
export class Cells implements Workload {
  readonly #handles: Handle[]
  /** For each cell, how many increments committed, and the sum of what they returned. */
  readonly #results = new Map<number, { count: number; sum: number }>()
  #keys = 0
  #adds = 0n

  constructor(ledgers: readonly Ledger[]) {
    this.#handles = handlesOf(ledgers)
  }

  /** Increments of one of the first `keys` cells, each lane through one of the ledgers. */
  increments(keys: number, ledgers?: readonly Ledger[]): Step {
    const handles = ledgers ? handlesOf(ledgers) : this.#handles
    this.#keys = Math.max(this.#keys, keys)
    return async (lane) => {
      const key = below(keys)
      const receipt = await handles[lane % handles.length]!.increment({ key })
      const { count, sum } = this.#results.get(key) ?? { count: 0, sum: 0 }
      this.#results.set(key, { count: count + 1, sum: sum + receipt.result })
      return receipt
    }
  }

  readonly add = async (lane: number): Promise<Receipt> => {
    const receipt = await this.#handles[lane % this.#handles.length]!.add()
    this.#adds++
    return receipt
  }

  /** Serial increments of a cell return 1 to n, and leave n. */
  async check(): Promise<void> {
    const reader = this.#handles[0]!
    const found = new Map<number, { count: number; sum: number }>()
    await inSpans(this.#keys, async (span) => {
      for (const { key, value } of await reader.page(span))
        found.set(key, { count: value, sum: (value * (value + 1)) / 2 })
    })
    assert.deepEqual(found, this.#results, 'the cells differ from the receipts')
    assert.equal(await reader.tally(), this.#adds, 'the counter differs from the receipts')
  }
}

export const openCells = async (bench: Bench): Promise<Cells> => new Cells(bench.cluster.ledgers)
