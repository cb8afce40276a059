import { isPasskey, type Hex } from '@psephos/core'
import { checkValue, quote, type Descriptor } from '@psephos/core/values'
import { query } from '../calls/query.js'
import type { WaitOptions } from '../calls/types.js'
import { encodeCall, faithfully } from '../calls/values.js'
import type { Caller } from '../connection/caller.js'
import { hasCode, invalidArgument } from '../error.js'

/** A user's id, a member's name for all its users, or the holders of a role at one member or at every member. */
export type Recipient = string | { readonly member: string; readonly role?: string } | { readonly role: string }

interface User {
  id: string
  key: Hex
  encryptionKey?: Hex
  revoked?: boolean
}

const MAX_RECIPIENTS = 256
const MEMBER: Descriptor = { type: 'member' }
const ROLE: Descriptor = { type: 'string', min: 1, max: 200 }

/** A field that is there must have a value: a role that is undefined by mistake would let the whole member read. */
function schemaOf(recipient: Recipient): Descriptor {
  if (typeof recipient === 'string') return recipient.includes('@') ? { type: 'user' } : MEMBER
  const has = (name: string): boolean => name in Object(recipient)
  const fields = { ...(has('role') && { role: ROLE }), ...((has('member') || !has('role')) && { member: MEMBER }) }
  return { type: 'object', fields }
}

/**
 * The key to seal to for each user that `to` stands for now.
 * @param others The ids of those who can read the secret already.
 */
export async function keysOf(
  caller: Caller,
  options: WaitOptions & { to: readonly Recipient[] },
  others: readonly string[] = [],
): Promise<Map<string, Hex>> {
  const { to } = options
  if (!Array.isArray(to) || to.length === 0 || to.length > MAX_RECIPIENTS) {
    throw invalidArgument('to', `expected 1 to ${MAX_RECIPIENTS} users or groups, such as { to: ['bob@acme'] }`)
  }
  faithfully('to', () => checkValue({ type: 'tuple', items: to.map(schemaOf) }, to))
  const wait = caller.wait(options)
  const ask = (method: string, args: object) => query(caller, encodeCall({ contract: '_identity', method, args }), wait)

  async function usersOf(recipient: Recipient): Promise<User[]> {
    if (typeof recipient === 'string' && recipient.includes('@')) {
      const user = (await ask('user', { id: recipient })) as User | undefined
      return user && !user.revoked ? [user] : []
    }
    const { member, role } =
      typeof recipient === 'string' ? { member: recipient } : (recipient as Record<string, string>)
    const members = member ? [member] : caller.connection.client.epochs.current.members.map(({ name }) => name)
    return (await Promise.all(members.map((member) => ask('group', { member, role })))).flat() as User[]
  }

  async function entriesOf(recipient: Recipient, index: number): Promise<[string, Hex][]> {
    const refuse = (problem: string): never => {
      throw invalidArgument(`to[${index}]`, problem)
    }
    const users = await usersOf(recipient).catch((error: unknown) =>
      hasCode(error, 'CONTRACT_FAILED') ? refuse(error.message) : Promise.reject(error),
    )
    if (users.length === 0)
      refuse(typeof recipient === 'string' ? `${quote(recipient)} is not enrolled` : 'no one is in this group')
    return users.map(({ id, key, encryptionKey = key }) =>
      isPasskey(encryptionKey) ? refuse(`${quote(id)} has a passkey that cannot decrypt`) : [id, encryptionKey],
    )
  }

  const keys = new Map((await Promise.all(to.map(entriesOf))).flat())
  const { size } = new Set([...others, ...keys.keys()])
  if (size > MAX_RECIPIENTS)
    throw invalidArgument('to', `that makes ${size} readers, and the limit is ${MAX_RECIPIENTS}`)
  return keys
}
