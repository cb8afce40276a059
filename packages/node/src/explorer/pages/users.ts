/** The answers for a user who is no overseer. Each is made of what is that user's own, and shows what the SDK would. */
import { decodeValue, encodeValue, mayReadRow, own, UNDEFINED_TEXT, type Hex, type Key } from '@psephos/core'
import type { Place, Principal } from '@psephos/protocol'
import type { Activity } from '../activity.js'
import { EXPLORER_LIMITS } from '../limits.js'
import type { Peers } from '../peers.js'
import { Forbidden } from '../read.js'
import type { Absence, AttemptView, Match, Page, Status, TransactionDetail, TransactionRow } from '../shared/api.js'
import type { Source } from '../source.js'
import { feed, rejections, sealedPage } from './lists.js'
import { rowOfTrace } from './rows.js'
import { traceOfRejection } from './trace.js'
import { detailOfCommit, detailOfTrace, localTrace } from './transaction.js'

const { pageRows } = EXPLORER_LIMITS

export function statusForUser(status: Status): Status {
  const { ready, member, shard, epoch, height, prunedHeight, sealedUs, behindMs, conditions, nowMs, explorers } = status
  const shards = status.shards.map(({ name, genesisHash, isLinked, mayBeHome }) => ({
    name,
    genesisHash,
    isLinked,
    mayBeHome,
  }))
  return { ready, member, shard, shards, explorers, epoch, height, prunedHeight, sealedUs, behindMs, conditions, nowMs }
}

export function ownSealedPage(
  source: Source,
  from: Place | undefined,
  caller: string | undefined,
  user: Principal,
): Promise<Page<TransactionRow>> {
  if ((caller ?? user.id) !== user.id) throw new Forbidden(user)
  return sealedPage(source, from, user.id)
}

/** Whose each kept rejection is, oldest first. It is read from the disk once, and then only its new ones are. */
const rejectors = new WeakMap<Source, Promise<{ sequence: number; caller: string | undefined }[]>>()

function callersOfRejections(source: Source): Promise<{ sequence: number; caller: string | undefined }[]> {
  const { evidence } = source.ledger
  const extended = (rejectors.get(source)?.catch(() => []) ?? Promise.resolve([])).then(async (known) => {
    const added = []
    for (const { sequence, caller } of rejections(source)) {
      if (sequence <= (known.at(-1)?.sequence ?? -1)) break
      added.push({ sequence, caller: source.holderOf(caller) })
      await source.pause()
    }
    if (added.length === 0) return known
    const all = [...known, ...added.reverse()]
    return all.slice(all.findIndex(({ sequence }) => evidence.rejectionAt(sequence)))
  })
  rejectors.set(source, extended)
  return extended
}

/** The cursor counts the user's own rejections, as their numbers would tell how many others there are. */
export async function ownRejectedPage(source: Source, from = 0, user: Principal): Promise<Page<TransactionRow>> {
  const all = (await callersOfRejections(source)).filter(({ caller }) => caller === user.id).reverse()
  const rows = all.slice(from, from + pageRows).flatMap(({ sequence }) => {
    const rejection = source.ledger.evidence.rejectionAt(sequence)
    return rejection && !source.hasCommitted(rejection.id)
      ? rowOfTrace(source, traceOfRejection(source, rejection))
      : []
  })
  return { rows, next: all.length > from + pageRows ? String(from + pageRows) : undefined }
}

export async function ownFeed(source: Source, activity: Activity, user: Principal): Promise<TransactionRow[]> {
  return feed(source, activity, { caller: user.id, rejected: (await ownRejectedPage(source, 0, user)).rows })
}

/** A key on which an attempt waited, or was overtaken, may be anyone's. */
function withoutKeys(detail: TransactionDetail): TransactionDetail {
  const attempts = detail.attempts.map(({ timeUs, ballot, own }): AttemptView => ({
    timeUs,
    ballot: ballot && { ...ballot, votes: ballot.votes.map((vote) => ({ ...vote, path: undefined })) },
    own: own && { ...own, path: undefined },
  }))
  return { ...detail, attempts }
}

function isOwn(source: Source, activity: Activity, id: Hex, user: Principal): boolean {
  const caller = source.ledger.find(id)?.transaction.effects.caller
  return (caller ?? source.holderOf(localTrace(source, activity, id)?.callerKey)) === user.id
}

/** Someone else's transaction is treated just as one that never was, asking peers and all. */
export async function ownTransactionPage(
  source: Source,
  activity: Activity,
  peers: Peers,
  id: Hex,
  user: Principal,
): Promise<TransactionDetail | Absence> {
  const found = source.ledger.find(id)
  if (found?.transaction.effects.caller === user.id)
    return withoutKeys(await detailOfCommit(source, activity, found, user))
  const detail = source.hasCommitted(id)
    ? undefined
    : detailOfTrace(source, peers, localTrace(source, activity, id), id)
  if (detail?.caller === user.id) return withoutKeys(detail)
  const heard = peers.on(id)
  if (heard.type === 'asking' || heard.type === 'unanswered') return { absence: 'unknown', peers: heard.type }
  const isAhead = heard.type === 'committed' && !source.hasCommitted(id) && source.holderOf(heard.callerKey) === user.id
  return { absence: 'unknown', peers: isAhead ? 'committed' : 'nothing' }
}

/** The contract decides. Its `get` reads single rows, and so never has to wait. */
function maySeeProposal(source: Source, user: Principal, id: Hex): boolean {
  const outcome = source.queryOn(source.ledger.state.at(), user, {
    contract: '_proposals',
    method: 'get',
    args: encodeValue({ id }),
  })
  return outcome.type === 'returned' && outcome.results[0] !== UNDEFINED_TEXT
}

/** A kind of match that is not named here is hidden. */
export function mayFind(source: Source, activity: Activity, user: Principal, typed: string, match: Match): boolean {
  switch (match.kind) {
    case 'contract':
    case 'table':
    case 'member':
      return true
    case 'block':
      return match.height === 0
    // Anyone may look a user up by its whole id, and only some may list them.
    case 'user':
      return match.name === user.id || match.name === typed.trim().toLowerCase()
    case 'transaction':
      return isOwn(source, activity, match.id, user)
    case 'proposal':
      return maySeeProposal(source, user, match.id)
    case 'key': {
      const { executor, state } = source.ledger
      const table = own(executor.manifest(match.contract, state.at())?.tables ?? {}, match.table)
      return table !== undefined && mayReadRow(user, table, decodeValue(match.key) as Key)
    }
    default:
      return false
  }
}
