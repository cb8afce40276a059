/** Proposals in order, apart for each audience, so that neither a page nor its cursor tells of one that is hidden. */
import { set, type Context, type QueryContext, type User } from 'psephos/contract'
import { refuse } from '@psephos/contract/system'
import type { Demand } from './tally.js'

const PAGE_ROWS = 50
const OVERSEERS = '*'
const CURSOR = /^(\d{1,16})\.([0-9a-f]{64})$/

/** Their keys are an audience, a time and an id. */
export const listings = { openByExpiry: set(), allByTime: set() }
type Entry = [audience: string, time: number, id: string]

interface Listed {
  id: string
  caller: string
  proposedAt: number
  expiresAt: number
  approvals: readonly Demand[]
}

function holdersOf(role: string, member = '*'): string {
  return `${member} ${role}`
}

function audiencesWith({ id, member, roles }: User): string[] {
  return [id, ...roles.flatMap((role) => [holdersOf(role), holdersOf(role, member)])]
}

export function relist(
  ctx: Context<typeof listings>,
  { id, caller, proposedAt, expiresAt, approvals }: Listed,
  { isNew, isOpen }: { isNew: boolean; isOpen: boolean },
): void {
  for (const audience of new Set([
    OVERSEERS,
    caller,
    ...approvals.map(({ role, member }) => holdersOf(role, member)),
  ])) {
    if (isNew) ctx.state.allByTime.add([audience, proposedAt, id])
    if (!isOpen) ctx.state.openByExpiry.delete([audience, expiresAt, id])
    else if (isNew) ctx.state.openByExpiry.add([audience, expiresAt, id])
  }
}

function placeOf(cursor: string): [time: number, id: string] {
  const [, time, id] = CURSOR.exec(cursor) ?? refuse('INVALID_CURSOR', 'after: expected the next of an earlier page')
  return [Number(time), id!]
}

export function listPage(
  ctx: QueryContext<typeof listings>,
  isOverseer: boolean,
  all: boolean,
  cursor: string | undefined,
): { ids: string[]; next: string | undefined } {
  const place = cursor === undefined ? undefined : placeOf(cursor)
  const times = new Map<string, number>()
  for (const audience of isOverseer ? [OVERSEERS] : audiencesWith(ctx.caller)) {
    const page = { prefix: [audience], after: place && [audience, ...place], limit: PAGE_ROWS + 1 }
    const { rows } = all
      ? ctx.state.allByTime.scan({ ...page, reverse: true })
      : ctx.state.openByExpiry.scan({ ...page, from: [audience, ctx.now] })
    for (const [, time, id] of rows.map(({ key }) => key as Entry)) times.set(id, time)
  }
  const sorted = [...times].sort(([a, aTime], [b, bTime]) => (aTime - bTime || (a < b ? -1 : 1)) * (all ? -1 : 1))
  const ids = sorted.slice(0, PAGE_ROWS).map(([id]) => id)
  const last = ids.at(-1)!
  return { ids, next: sorted.length > PAGE_ROWS ? `${times.get(last)}.${last}` : undefined }
}
