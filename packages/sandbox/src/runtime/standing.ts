import { decodeValue, memberOfUser, stateKeyOf, USER_PATTERN, type Committee, type Hex } from '@psephos/core'
import type { Standing, StateReader } from '@psephos/protocol'
import { LRUCache } from 'lru-cache'

export const IDENTITY = '_identity'

/** The part of a row of `_identity.keys` or `_identity.users` that the replica reads. */
interface IdentityRow {
  id: string
  roles: string[]
  revoked?: boolean
}

const standingByRow = new LRUCache<string, Standing & Pick<IdentityRow, 'revoked'>>({ max: 10_000 })

function standingOfRow(text: string | undefined, committee: Committee): Standing | undefined {
  if (text === undefined) return undefined
  let standing = standingByRow.get(text)
  if (!standing) {
    const { id, roles, revoked } = decodeValue(text) as IdentityRow
    standing = { id, member: memberOfUser(id), roles, ...(revoked && { revoked }) }
    standingByRow.set(text, standing)
  }
  const { member, revoked } = standing
  return !revoked && committee.members.some(({ name }) => name === member) ? standing : undefined
}

/** A member's users lose their standing with it. Its node key stands as `node@<member>`. */
export function standingOfKey(key: Hex, state: StateReader, committee: Committee): Standing | undefined {
  const member = committee.memberOf(key)?.name
  if (member !== undefined) return { id: `node@${member}`, member, roles: ['node'] }
  return standingOfRow(state.get(stateKeyOf(IDENTITY, 'keys', key)), committee)
}

export function standingOfUser(id: string, state: StateReader, committee: Committee): Standing | undefined {
  return USER_PATTERN.test(id) ? standingOfRow(state.get(stateKeyOf(IDENTITY, 'users', id)), committee) : undefined
}
