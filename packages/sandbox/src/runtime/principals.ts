import {
  accountOf,
  contractOfAccount,
  decodeValue,
  memberOfUser,
  NO_MEMBER,
  stateKeyOf,
  USER_PATTERN,
  type Committee,
  type Hex,
} from '@psephos/core'
import type { Principal, StateReader } from '@psephos/protocol'
import { LRUCache } from 'lru-cache'
import { recordKey, type ContractRecord } from './code/catalog.js'

export const IDENTITY = '_identity'

/** The part of a row of `_identity.keys` or `_identity.users` that the replica reads. */
interface IdentityRow {
  id: string
  roles: string[]
  revoked?: boolean
}

const principalByRow = new LRUCache<string, Principal & Pick<IdentityRow, 'revoked'>>({ max: 10_000 })

function principalOfRow(text: string | undefined, committee: Committee): Principal | undefined {
  if (text === undefined) return undefined
  let principal = principalByRow.get(text)
  if (!principal) {
    const { id, roles, revoked } = decodeValue(text) as IdentityRow
    principal = { id, member: memberOfUser(id), roles, ...(revoked && { revoked }) }
    principalByRow.set(text, principal)
  }
  const { member, revoked } = principal
  return !revoked && committee.members.some(({ name }) => name === member) ? principal : undefined
}

/** A member's users lose their standing with it. Its node key stands as `node@<member>`. */
export function principalOfKey(key: Hex, state: StateReader, committee: Committee): Principal | undefined {
  const member = committee.memberOf(key)?.name
  if (member !== undefined) return { id: `node@${member}`, member, roles: ['node'] }
  return principalOfRow(state.get(stateKeyOf(IDENTITY, 'keys', key)), committee)
}

export function principalOfContract(name: string): Principal {
  return { id: accountOf(name), member: NO_MEMBER, roles: [] }
}

export function principalOfUser(id: string, state: StateReader, committee: Committee): Principal | undefined {
  if (!USER_PATTERN.test(id)) return undefined
  const contract = contractOfAccount(id)
  if (contract === undefined) return principalOfRow(state.get(stateKeyOf(IDENTITY, 'users', id)), committee)
  const record = state.get(recordKey(contract))
  return record && (decodeValue(record) as ContractRecord).kind === 'contract'
    ? principalOfContract(contract)
    : undefined
}
