import {
  isOverseer,
  own,
  quote,
  type Genesis,
  type GenesisState,
  type Hex,
  type Manifest,
  type TableManifest,
  type Transaction,
} from '@psephos/core'
import { Inadmissible, type Principal } from '../execution/executor.js'
import type { ServiceRequest } from '../reads/reader.js'
import type { LedgerReader } from '../reads/ledger-reader.js'
import type { StoredBlock } from '../storage/block-rows.js'
import type { Topic } from '../wire/topics.js'
import { Unanswered, type ReadQueue } from './queue.js'

/** The longest that a read keeps the replica from its other work. */
const SLICE_US = 4000

export interface ServiceOptions {
  genesis: Genesis
  /** Its rows begin the feed of changes. */
  state: GenesisState
}

export type Service<T> =
  T extends Topic<infer Question, infer Answer> ? (reading: Reading, question: Question) => Promise<Answer> : never

/** One read by an enrolled caller, and the replica as it may see it. */
export class Reading {
  readonly caller: Principal
  readonly key: Hex
  readonly timeUs: number
  readonly ledger: LedgerReader
  readonly network: Hex
  readonly genesis: Genesis
  readonly genesisState: GenesisState
  hasTurn = false
  #resumedUs: number

  constructor(
    { caller, key, ledger, timeUs }: ServiceRequest,
    options: ServiceOptions,
    readonly queue: ReadQueue,
  ) {
    this.caller = caller
    this.key = key
    this.timeUs = timeUs
    this.ledger = ledger
    this.network = ledger.network
    this.genesis = options.genesis
    this.genesisState = options.state
    this.#resumedUs = ledger.clock.monotonicUs()
  }

  /** Rights are always judged by all that has committed here, whatever height is read. */
  manifestOf(contract: string): Manifest {
    const manifest = this.ledger.executor.manifest(contract, this.ledger.state.at())
    if (!manifest) throw new Inadmissible('invalid', `no contract is named ${quote(contract)}`, 'contract')
    return manifest
  }

  tableOf(contract: string, name: string): TableManifest {
    const { tables } = this.manifestOf(contract)
    const table = own(tables, name)
    if (table) return table
    const known = Object.keys(tables).join(', ') || 'none'
    throw new Inadmissible('invalid', `${contract} has no table named ${quote(name)}; it has: ${known}`, 'table')
  }

  requireOverseer(action: string): void {
    if (isOverseer(this.caller)) return
    throw new Inadmissible('unauthorized', `${this.caller.id} may not ${action}: that is for officers and auditors`)
  }

  /** Waits until this replica has the block, and there is room to work. */
  async takeTurn(height = 0): Promise<void> {
    const { archive, clock } = this.ledger
    if (!(await this.queue.until(clock, () => archive.sealed.height >= height))) throw this.behind()
    await this.queue.take(this.key)
    this.hasTurn = true
  }

  /** It names this member, so that it matches no other's answer and the client asks on. */
  behind(): Unanswered {
    return new Unanswered('behind', `node ${this.ledger.key} has not sealed that far`)
  }

  /** Lets the replica take a step, if it is due one. */
  async pause(): Promise<void> {
    const { clock } = this.ledger
    if (clock.monotonicUs() - this.#resumedUs < SLICE_US) return
    await new Promise<void>((resolve) => clock.defer(resolve))
    this.#resumedUs = clock.monotonicUs()
  }

  block(height: number): StoredBlock {
    return this.ledger.archive.block(height) ?? this.missing(height)
  }

  chunk(height: number, chunk: number): readonly Transaction[] {
    return this.ledger.archive.chunk(height, chunk) ?? this.missing(height)
  }

  /** Damage names this member, so that its answer matches no other's and the client asks on. */
  missing(height: number): never {
    this.requireKept(height)
    throw new Unanswered('damaged', `node ${this.ledger.key} has a damaged copy of block ${height}`)
  }

  /** Ask again after reading rows of history, as pruning may have begun meanwhile. */
  requireKept(height: number): void {
    const { prunedHeight } = this.ledger.archive
    if (prunedHeight === 0 || height > prunedHeight) return
    throw new Unanswered('pruned', `block ${height} has been pruned: start from a later height`)
  }
}
