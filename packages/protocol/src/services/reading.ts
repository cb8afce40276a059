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
import { Inadmissible, type Range, type Row, type Standing, type StateReader } from '../execution/executor.js'
import type { ServiceRequest } from '../reads/reader.js'
import type { Parts } from '../replica/parts.js'
import { View } from '../state/view.js'
import type { StoredBlock } from '../storage/block-rows.js'
import type { Topic } from './topics.js'
import { Unanswered, type Turns } from './turns.js'

/** The longest that a read keeps the replica from its other work. */
const SLICE_US = 4000

export interface ServiceOptions {
  genesis: Genesis
  /** Its rows begin the feed of changes. */
  state: GenesisState
  executor: { manifest(name: string, state: StateReader): Manifest | undefined }
}

export type Service<T> =
  T extends Topic<infer Question, infer Answer> ? (reading: Reading, question: Question) => Promise<Answer> : never

/** One read by an enrolled caller, and the replica as it may see it. */
export class Reading {
  readonly caller: Standing
  readonly key: Hex
  readonly timeUs: number
  readonly parts: Parts
  readonly network: Hex
  readonly genesis: Genesis
  readonly genesisState: GenesisState
  hasTurn = false
  #resumedUs: number

  constructor(
    { caller, key, parts, timeUs }: ServiceRequest,
    private readonly options: ServiceOptions,
    readonly turns: Turns,
  ) {
    this.caller = caller
    this.key = key
    this.timeUs = timeUs
    this.parts = parts
    this.network = parts.verifier.network
    this.genesis = options.genesis
    this.genesisState = options.state
    this.#resumedUs = parts.clock.monotonicUs()
  }

  /** All that has committed here. Rights are always judged by it, whatever height is read. */
  present(): View {
    return new View(this.parts.tail, '~', [], false)
  }

  manifestOf(contract: string): Manifest {
    const manifest = this.options.executor.manifest(contract, this.present())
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
    const { archive, clock } = this.parts
    if (!(await this.turns.until(clock, () => archive.sealed.height >= height))) throw this.behind()
    await this.turns.take(this.key)
    this.hasTurn = true
  }

  /** It names this member, so that it matches no other's answer and the client asks on. */
  behind(): Unanswered {
    return new Unanswered('behind', `node ${this.parts.key} has not sealed that far`)
  }

  /** Lets the replica take a step, if it is due one. */
  async pause(): Promise<void> {
    const { clock } = this.parts
    if (clock.monotonicUs() - this.#resumedUs < SLICE_US) return
    await new Promise<void>((resolve) => this.parts.later(resolve))
    this.#resumedUs = clock.monotonicUs()
  }

  block(height: number): StoredBlock {
    return this.parts.archive.block(height) ?? this.missing(height)
  }

  chunk(height: number, chunk: number): readonly Transaction[] {
    return this.parts.archive.chunk(height, chunk) ?? this.missing(height)
  }

  /** Damage names this member, so that its answer matches no other's and the client asks on. */
  missing(height: number): never {
    this.requireKept(height)
    throw new Unanswered('damaged', `node ${this.parts.key} has a damaged copy of block ${height}`)
  }

  /** Ask again after reading rows of history, as pruning may have begun meanwhile. */
  requireKept(height: number): void {
    const { prunedHeight } = this.parts.archive
    if (prunedHeight === 0 || height > prunedHeight) return
    throw new Unanswered('pruned', `block ${height} has been pruned: start from a later height`)
  }

  scan(range: Range): Promise<Row[]> {
    return new Promise((resolve) => this.parts.storage.scan(range, resolve))
  }

  sealedValue(key: string): string | undefined {
    return this.parts.tail.sealed.get(key)?.value
  }
}
