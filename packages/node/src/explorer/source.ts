import { setImmediate as nextTurn } from 'node:timers/promises'
import {
  encodeValue,
  hashHex,
  type Committee,
  type Genesis,
  type GenesisState,
  type Hex,
  type Manifest,
  type Transaction,
} from '@psephos/core'
import {
  Inadmissible,
  readServices,
  Suspension,
  View,
  type Parts,
  type Place,
  type Range,
  type ReadService,
  type Replica,
  type Row,
  type Standing,
  type StateReader,
} from '@psephos/protocol'
import { EXPLORER_LIMITS } from './limits.js'
import type { QueryResult, Stored } from './shared/api.js'

/** The longest that a page keeps the replica from its other work. */
const SLICE_MS = 3
/** Sorts after every attempt. */
const PRESENT = '~'

export interface SourceOptions {
  replica: Replica
  genesis: Genesis
  state: GenesisState
  executor: { manifest(name: string, state: StateReader): Manifest | undefined }
}

export function listed(value: string | undefined): Stored {
  if (value === undefined) return null
  return value.length > EXPLORER_LIMITS.listedValueLength ? value.length : value
}

/** The replica as pages read it. Nothing here writes, leaves a read mark, or waits on an undecided attempt. */
export class Source {
  readonly parts: Parts
  readonly services: Readonly<Record<string, ReadService>>
  #resumedMs = 0

  constructor(readonly options: SourceOptions) {
    this.parts = options.replica.parts
    this.services = readServices(options)
  }

  /** Who reads when no one is signed in: this node's operator, who can read its disk, with an auditor's view. */
  get node(): Standing {
    const member = this.parts.committee.memberOf(this.parts.key)?.name ?? 'observer'
    return { id: `node@${member}`, member, roles: ['node', 'auditor'] }
  }

  committeeOf(epoch: number): Committee {
    return this.parts.archive.epochs.committeeOf(epoch)!
  }

  /** All that has committed here, sealed or not. */
  present(): View {
    return new View(this.parts.tail, PRESENT, [], false)
  }

  standingOf(key: Hex): Standing | undefined {
    return this.parts.executor.standing(key, this.present(), this.parts.committee)
  }

  /** The attempt that last changed what a key stands for. */
  versionOfStanding(key: Hex): string {
    const view = this.present()
    this.parts.executor.standing(key, view, this.parts.committee)
    return view.basis().reads.join()
  }

  /** Also true where its block has been pruned. */
  hasCommitted(id: Hex): boolean {
    return (this.parts.archive.placeOf(id) ?? this.parts.ledger.find(id)) !== undefined
  }

  scan(range: Range): Promise<Row[]> {
    return new Promise((resolve) => this.parts.storage.scan(range, resolve))
  }

  /** Lets the replica take a step, if it is due one. */
  async pause(): Promise<void> {
    if (performance.now() - this.#resumedMs < SLICE_MS) return
    await nextTurn()
    this.#resumedMs = performance.now()
  }

  /** Sealed transactions, latest first, from `from` or the head, and back to the first block that is pruned. */
  async *backwards(from?: Place): AsyncGenerator<[Transaction, Place]> {
    const { archive } = this.parts
    for (let height = from?.height ?? archive.sealed.height, block; (block = archive.block(height)); height--) {
      const last = height === from?.height ? from.index : Infinity
      for (let chunk = block.chunkStarts.findLastIndex((start) => start <= last); chunk >= 0; chunk--) {
        const start = block.chunkStarts[chunk]!
        const transactions = archive.chunk(height, chunk) ?? []
        for (let at = Math.min(transactions.length - 1, last - start); at >= 0; at--) {
          yield [transactions[at]!, { height, index: start + at }]
        }
        await this.pause()
      }
    }
  }

  /** Runs a step on the present state. The replica's scheduler fetches the ranges that it scans. */
  run<T>(step: (state: StateReader) => T): Promise<T> {
    const { tail, scheduler, later } = this.parts
    return new Promise((resolve, reject) => {
      const run = (): void => {
        try {
          resolve(step(new View(tail, PRESENT, task.prefetches, false)))
        } catch (thrown) {
          if (thrown instanceof Suspension) throw thrown
          reject(thrown)
        }
      }
      const task: Parameters<typeof scheduler.add>[0] = {
        id: PRESENT,
        prefetches: [],
        heldOn: undefined,
        ended: false,
        run,
      }
      later(() => scheduler.add(task))
    })
  }

  async query(caller: Standing, contract: string, method: string, args = encodeValue({})): Promise<QueryResult> {
    const { executor, committee, key } = this.parts
    const timeMs = Date.now()
    const request = {
      id: hashHex(`explorer ${timeMs}`),
      caller: key,
      calls: [{ contract, method, args }],
      timeMs,
      committee,
    }
    try {
      return await this.run((state) => executor.query(request, caller, state))
    } catch (error) {
      if (error instanceof Inadmissible) return { type: 'refused', message: error.message }
      throw error
    }
  }
}
