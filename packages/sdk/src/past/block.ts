import { hashHeader, type Member } from '@psephos/core'
import { decodeValue } from '@psephos/core/values'
import { FEED, HEADER, type FeedEntry, type Position } from '@psephos/protocol'
import type { PreparedCall, WaitOptions } from '../calls/types.js'
import { checkHeight, checkOptions } from '../calls/values.js'
import type { Caller } from '../connection/caller.js'
import { viewOutcome, type OutcomeView } from '../receipts/outcome.js'
import { requireSealed } from './head.js'
import { changesOf, eventsOf, type Change, type LedgerEvent } from './items.js'

export type BlockTransaction = OutcomeView & {
  readonly id: string
  readonly caller: string
  readonly time: number
  readonly calls: readonly PreparedCall[]
  readonly events: readonly LedgerEvent[]
  readonly changes: readonly Change[]
}

export interface Block {
  readonly height: number
  readonly hash: string
  /** The hash of the block before, or for the first, of the genesis. */
  readonly previous: string
  readonly epoch: number
  /** The end of its window, in milliseconds since 1970. */
  readonly time: number
  /** In the last block of an epoch, the members of the next. */
  readonly nextMembers: readonly Member[] | undefined
  /** In the order that they took effect. */
  readonly transactions: readonly BlockTransaction[]
}

function transactionOf(network: string, entry: FeedEntry): BlockTransaction {
  const { calls, outcome } = entry.request!
  return {
    id: entry.id!,
    caller: entry.caller!,
    time: Math.floor(entry.timeUs / 1000),
    calls: calls.map((call) => ({ ...call, args: decodeValue(call.args) })),
    ...viewOutcome(outcome),
    events: eventsOf(network, entry, -1),
    changes: changesOf(network, entry, -1),
  }
}

export async function block(caller: Caller, height: number, options: WaitOptions): Promise<Block> {
  checkOptions(options, ['timeoutMs', 'signal'])
  checkHeight('height', height)
  const wait = caller.wait(options)
  await requireSealed(caller, height, wait)
  const header = await caller.ask(HEADER, { height }, wait, { agreement: 'oneCorrect' })
  const transactions: BlockTransaction[] = []
  for (let from: Position = { height, index: 0 }; from.height === height;) {
    const question = { kind: 'transactions' as const, from, until: height, contract: null, name: null }
    const page = await caller.ask(FEED, question, wait, { agreement: 'oneCorrect' })
    for (const entry of page.entries) transactions.push(transactionOf(caller.connection.network, entry))
    from = page.next
  }
  const { previous, epoch, throughUs, nextMembers } = header
  const time = throughUs / 1000
  return {
    height,
    hash: hashHeader(header),
    previous,
    epoch,
    time,
    nextMembers: nextMembers ?? undefined,
    transactions,
  }
}
