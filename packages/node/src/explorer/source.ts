import { setImmediate as nextTurn } from 'node:timers/promises'
import {
  decodeValue,
  encodeValue,
  hashHex,
  stateKeyOf,
  type Call,
  type Committee,
  type Outcome,
  type Genesis,
  type GenesisState,
  type Hex,
  type KeyPair,
  type Member,
  type Transaction,
} from '@psephos/core'
import {
  Inadmissible,
  readServices,
  type LedgerReader,
  type Place,
  type ReadService,
  type Replica,
  type Principal,
  type StateReader,
} from '@psephos/protocol'
import type { Profile } from '@psephos/sdk'
import { EXPLORER_LIMITS } from './limits.js'
import type { QueryResult, Stored } from './shared/api.js'

/** The longest that a page keeps the replica from its other work. */
const SLICE_MS = 3

export interface SourceOptions {
  replica: Replica
  genesis: Genesis
  state: GenesisState
  /** With these two, the node asks the committee as a client would. */
  key: KeyPair
  profile(): Profile
  /** By shard, the addresses of this member's other explorers. */
  explorers(): Promise<Record<string, string>>
}

export function listed(value: string | undefined): Stored {
  if (value === undefined) return null
  return value.length > EXPLORER_LIMITS.listedValueLength ? value.length : value
}

/** The replica as pages read it. Nothing here writes, leaves a read mark, or waits on an undecided attempt. */
export class Source {
  readonly ledger: LedgerReader
  readonly services: Readonly<Record<string, ReadService>>
  #resumedMs = 0

  constructor(readonly options: SourceOptions) {
    this.ledger = options.replica.ledger
    this.services = readServices(options)
  }

  /** Who reads when no one is signed in: this node's operator, who can read its disk, with an auditor's view. */
  get node(): Principal {
    const member = this.ledger.committee.memberOf(this.ledger.key)?.name ?? 'observer'
    return { id: `node@${member}`, member, roles: ['node', 'auditor'] }
  }

  committeeOf(epoch: number): Committee {
    return this.ledger.archive.epochs.committeeOf(epoch)!
  }

  /** Of every epoch, each with every node key that it has had. */
  everyMember(): Member[] {
    const epochs = Array.from({ length: this.ledger.committee.epoch + 1 }, (_, epoch) => epoch)
    return epochs.flatMap((epoch) => this.committeeOf(epoch).members)
  }

  principalOf(key: Hex): Principal | undefined {
    return this.ledger.state.identify(key)
  }

  /** Whom a key stands for, or once stood for. */
  holderOf(key: Hex | undefined): string | undefined {
    const row = key && this.ledger.state.at().get(stateKeyOf('_identity', 'keys', key))
    return row ? (decodeValue(row) as { id: string }).id : key && this.principalOf(key)?.id
  }

  /** The attempt that last changed what a key stands for. */
  versionOfPrincipal(key: Hex): string {
    const workspace = this.ledger.state.at()
    this.ledger.state.identify(key, workspace)
    return workspace.basis().reads.join()
  }

  /** Also true where its block has been pruned. */
  hasCommitted(id: Hex): boolean {
    return (this.ledger.archive.placeOf(id) ?? this.ledger.find(id)) !== undefined
  }

  /** Lets the replica take a step, if it is due one. */
  async pause(): Promise<void> {
    if (performance.now() - this.#resumedMs < SLICE_MS) return
    await nextTurn()
    this.#resumedMs = performance.now()
  }

  /**
   * Sealed transactions, latest first, from `from` or the head, and back to the first block that is pruned. A block that
   * is damaged is passed over.
   * @param isWanted Says, before a chunk is decoded, whether it is worth that.
   */
  async *backwards(
    from?: Place,
    isWanted?: (height: number, chunk: number) => boolean | 'stop',
  ): AsyncGenerator<[Transaction, Place]> {
    const { archive } = this.ledger
    const start = Math.min(from?.height ?? Infinity, archive.sealed.height)
    for (let height = start, { prunedHeight } = archive; height > prunedHeight; height--) {
      const chunkStarts = archive.block(height)?.chunkStarts ?? []
      const last = height === from?.height ? from.index : Infinity
      for (let chunk = chunkStarts.findLastIndex((start) => start <= last); chunk >= 0; chunk--) {
        const start = chunkStarts[chunk]!
        const wanted = isWanted?.(height, chunk) ?? true
        if (wanted === 'stop') return
        const transactions = (wanted && archive.chunk(height, chunk)) || []
        for (let at = Math.min(transactions.length - 1, last - start); at >= 0; at--) {
          yield [transactions[at]!, { height, index: start + at }]
        }
        await this.pause()
      }
    }
  }

  queryOn(state: StateReader, caller: Principal, call: Call): Outcome {
    const { executor, committee, key } = this.ledger
    const timeMs = Date.now()
    const request = { id: hashHex(`explorer ${timeMs}`), caller: key, calls: [call], timeMs, committee }
    return executor.query(request, caller, state)
  }

  async query(caller: Principal, contract: string, method: string, args = encodeValue({})): Promise<QueryResult> {
    try {
      return await this.ledger.state.read((state) => this.queryOn(state, caller, { contract, method, args }))
    } catch (error) {
      if (error instanceof Inadmissible) return { type: 'refused', message: error.message }
      throw error
    }
  }
}
