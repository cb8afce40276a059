/** Whose approval a built-in method needs. Each asks before it writes, so that no change can lower its own bar. */
import { t, type Infer, type QueryContext } from 'psephos/contract'
import { LEDGER, system } from '@psephos/contract/system'

/** A member acts when `threshold` of its officers agree. */
export const board = t.object({ member: t.member(), officers: t.array(t.user()), threshold: t.int({ min: 1 }) })
export type Board = Infer<typeof board>

export type Asker = Pick<QueryContext, 'caller' | 'via'>

export const OFFICERS = { allow: [{ role: 'officer' }] }
export const THE_LEDGER = { allow: (ctx: Asker) => ctx.via === LEDGER }

export type Reader = Pick<QueryContext, 'query' | 'caller' | 'user' | 'now'>

export function boardsOf(ctx: Reader): Board[] {
  return ctx.query<Board[]>('_identity', 'boards')
}

/** The caller is one of that member's officers, and so counts as the first approval. */
export function needOwnBoard({ member, threshold }: Board): void {
  if (threshold > 1) system('needOfficers', member)
}

/** A quorum of members, each by its own board. The board of `including` must be among them. */
export function needMembers(ctx: Reader, including?: string): void {
  if (system('committee').members.length === 1) return needOwnBoard(boardsOf(ctx)[0]!)
  system('needOfficers', undefined)
  if (including !== undefined) system('needOfficers', including)
}
