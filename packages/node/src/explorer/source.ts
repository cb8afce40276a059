import { setImmediate as nextTurn } from 'node:timers/promises'
import {
  encodeValue,
  hashHex,
  type Committee,
  type Genesis,
  type GenesisState,
  type Hex,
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
} from '@psephos/protocol'
import { EXPLORER_LIMITS } from './limits.js'
import type { QueryResult, Stored } from './shared/api.js'

/** The longest that a page keeps the replica from its other work. */
const SLICE_MS = 3

export interface SourceOptions {
  replica: Replica
  genesis: Genesis
  state: GenesisState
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

  /** Sealed transactions, latest first, from `from` or the head, and back to the first block that is pruned. */
  async *backwards(from?: Place): AsyncGenerator<[Transaction, Place]> {
    const { archive } = this.ledger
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

  async query(caller: Principal, contract: string, method: string, args = encodeValue({})): Promise<QueryResult> {
    const { executor, committee, key } = this.ledger
    const timeMs = Date.now()
    const request = {
      id: hashHex(`explorer ${timeMs}`),
      caller: key,
      calls: [{ contract, method, args }],
      timeMs,
      committee,
    }
    try {
      return await this.ledger.state.read((state) => executor.query(request, caller, state))
    } catch (error) {
      if (error instanceof Inadmissible) return { type: 'refused', message: error.message }
      throw error
    }
  }
}
