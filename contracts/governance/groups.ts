/** Who a secret for a member, or for the holders of a role, is sealed to. */
import type { QueryContext } from 'psephos/contract'
import { refuse, system } from '@psephos/contract/system'
import type { state, UserRow } from './users.js'

/** The most recipients of one secret. */
const GROUP_USERS = 256
const PAGE_ROWS = 1000
const SEARCHED_USERS = 10_000

/**
 * Anyone may ask, as anyone may send a secret. So a group comes whole or not at all, with no cursor: by pages, anyone
 * could list all of a member's customers.
 */
export function usersInGroup(
  ctx: QueryContext<typeof state>,
  member: string,
  role: string | undefined,
): Omit<UserRow, 'roles'>[] {
  if (!system('committee').members.some(({ name }) => name === member)) {
    refuse('UNKNOWN_MEMBER', `no member is named ${member}`, { member })
  }
  const found: UserRow[] = []
  let after: string | undefined
  for (let searched = 0; searched < SEARCHED_USERS; searched += PAGE_ROWS) {
    const { rows, next } = ctx.state.users.by('member').scan({ prefix: member, after, limit: PAGE_ROWS })
    for (const { value } of rows)
      if (!value.revoked && (role === undefined || value.roles.includes(role))) found.push(value)
    if (found.length > GROUP_USERS)
      refuse('GROUP_TOO_LARGE', `the group has over ${GROUP_USERS} users: name a smaller one`)
    if (next === undefined) return found.map((user) => ({ ...user, roles: undefined }))
    after = next
  }
  return refuse('GROUP_TOO_LARGE', `${member} has over ${SEARCHED_USERS} users to look through: name them by id`)
}
