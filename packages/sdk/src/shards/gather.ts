/** Asks other shards about a transaction: for their parts of it, or whether it is theirs. */
import { shardsOf, type Hex } from '@psephos/core'
import { LEDGER } from '@psephos/core/values'
import type { CommitEvidence } from '@psephos/protocol'
import { query } from '../calls/query.js'
import { encodeCall } from '../calls/values.js'
import type { Caller, Wait } from '../connection/caller.js'
import { shardOf } from '../connection/shard.js'
import { hasCode, PsephosError } from '../error.js'
import { inquire, type Finding } from '../receipts/inquiry.js'
import { linksOf, linkTo, profileOfLink, type Link } from './links.js'
import { briefly } from './patience.js'

export { spanningReceipt } from './receipt.js'

const WITHHELD = ['UNAUTHORIZED', 'UNAVAILABLE', 'CURSOR_EXPIRED']

type Reply<Answer> = { caller: Caller; name: string } & (
  { type: 'answered'; answer: Answer } | { type: 'hidden' | 'unreached'; error: PsephosError }
)

export interface Gathered {
  /** In the order of the span. */
  shown: { caller: Caller; name: string; evidence: CommitEvidence }[]
  /** The shards that refuse the reader. */
  hidden: string[]
  /** Those that might show the reader their parts, and could not be asked or have pruned them. */
  unreached: string[]
}

export interface Search {
  findings: { caller: Caller; finding: Finding }[]
  /** The shards that could not be asked. */
  unreached: string[]
}

const namesOf = (replies: readonly Reply<unknown>[], wanted: Reply<unknown>['type']): string[] =>
  replies.filter(({ type }) => type === wanted).map(({ name }) => name)

/** A gateway refuses for its own member's sake, which says nothing of a reader whose member is in the shard. */
async function isOutside(own: Caller, link: Link | undefined, wait: Wait): Promise<boolean> {
  const user = (await query(own, encodeCall({ contract: LEDGER, method: 'whoami' }), wait)) as { member: string }
  return link !== undefined && profileOfLink(link).members.every(({ name }) => name !== user.member)
}

async function replyOf<Answer>(
  own: Caller,
  caller: Caller,
  link: Link | undefined,
  wait: Wait,
  ask: (caller: Caller) => Promise<Answer>,
): Promise<Reply<Answer>> {
  try {
    await caller.connect(briefly(own, wait, caller.attachedUs))
    return { type: 'answered', caller, name: caller.name!, answer: await ask(caller) }
  } catch (error) {
    if (!(error instanceof PsephosError) || !WITHHELD.includes(error.code) || own.interruption(wait)) throw error
    const isRefused = error.code === 'UNAUTHORIZED' && (caller.isConnected || (await isOutside(own, link, wait)))
    return { type: isRefused ? 'hidden' : 'unreached', caller, name: caller.name!, error }
  }
}

/** The ledger's other shards that are connected, by genesis hash. */
export function othersOf(own: Caller): Map<Hex, Caller> {
  const all = [own.root, ...own.root.attached].filter((one) => one.isConnected && !one.isClosed)
  const others = new Map(all.map((one) => [one.connection.network, one]))
  others.delete(own.connection.network)
  return others
}

async function recordsOf(caller: Caller, wait: Wait): Promise<Link[]> {
  // A ledger that has yet to leave the first execution version has no `_shards`.
  const all = await linksOf(caller, wait, () => false).catch((error: unknown) => {
    if (!hasCode(error, 'INVALID_ARGUMENT')) throw error
  })
  return all?.links ?? []
}

/**
 * Looks for a transaction that `own`'s shard does not have, as it may have been local to another.
 * @param isThorough Whether to ask every shard on record, and not only those that are connected.
 */
export async function search(own: Caller, id: Hex, wait: Wait, isThorough: boolean): Promise<Search> {
  const connected = othersOf(own)
  const keepers = isThorough ? [...new Set([own.root, own])] : []
  const links = (await Promise.all(keepers.map((one) => recordsOf(one, wait)))).flat()
  const shards = new Set([...connected.keys(), ...links.map(({ genesisHash }) => genesisHash)])
  shards.delete(own.connection.network)

  async function replyIn(shard: Hex): Promise<Reply<Finding>[]> {
    const records = links.filter(({ genesisHash }) => genesisHash === shard)
    const reply = await replyOf(own, connected.get(shard) ?? shardOf(own, shard), records[0], wait, (caller) =>
      inquire(caller, { type: 'id', id }, briefly(own, wait)),
    )
    // A record is kept for good, so a shard that was unlinked and shut down would leave every answer in doubt.
    const isRetired = !reply.caller.isConnected && !records.some(({ isLinked }) => isLinked)
    return isRetired ? [] : [reply]
  }
  const replies = (await Promise.all([...shards].map(replyIn))).flat()
  const findings = replies.flatMap((one) =>
    one.type === 'answered' ? { caller: one.caller, finding: one.answer } : [],
  )
  if (!findings.some(({ finding }) => 'evidence' in finding)) {
    // Members name the id in refusing only if they have it: it is another user's, or pruned.
    for (const reply of replies) if (reply.type !== 'answered' && reply.error.message.startsWith(id)) throw reply.error
  }
  return { findings, unreached: namesOf(replies, 'unreached') }
}

/** @param found The part in `own`'s shard. */
export async function gather(
  own: Caller,
  found: CommitEvidence,
  wait: Wait,
  evidenceIn: (caller: Caller) => Promise<CommitEvidence>,
): Promise<Gathered> {
  const { network } = own.connection
  const span = shardsOf(network, found.receipt.intent)
  const all = await linksOf(own, wait, (all) => span.every((one) => one === network || linkTo(all, one)))
  await linksOf(own.root, wait)
  const replies = await Promise.all(
    span.map(async (shard): Promise<Reply<CommitEvidence>> =>
      shard === network
        ? { type: 'answered', caller: own, name: own.name!, answer: found }
        : replyOf(own, shardOf(own, shard), linkTo(all, shard), wait, evidenceIn),
    ),
  )
  return {
    shown: replies.flatMap((one) =>
      one.type === 'answered' ? { caller: one.caller, name: one.name, evidence: one.answer } : [],
    ),
    hidden: namesOf(replies, 'hidden'),
    unreached: namesOf(replies, 'unreached'),
  }
}
