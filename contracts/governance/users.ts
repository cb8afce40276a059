/** The tables of `_identity`, and the steps that keep them in agreement. */
import { t, table, type Context, type Infer } from 'psephos/contract'
import { LEDGER, refuse, system } from '@psephos/contract/system'
import { board, type Board } from './authority.js'
import { checkRoles, roles } from './roles.js'

const MAX_OFFICERS = 32
const NAME = /^[a-z0-9][a-z0-9._+-]{0,63}$/

const standing = { id: t.user(), roles, revoked: t.optional(t.boolean()) }
/** What the user's secrets are sealed to, if not its own key. */
const encryptionKey = t.optional(t.string({ max: 66 }))
const userRow = t.object({ ...standing, member: t.member(), key: t.string(), encryptionKey })
export type UserRow = Infer<typeof userRow>

/** The replica itself reads `id`, `roles` and `revoked`, from both `keys` and `users`. */
export const state = {
  /** A key stays here once it is revoked or replaced, so that it can never be enrolled again. */
  keys: table(t.object(standing), { key: t.string() }),
  /** The keys of proposals that were made under execution version 1, which asked for no consent. None is added now. */
  claims: table(t.object({ member: t.member(), until: t.int() }), { key: t.string() }),
  users: table(userRow, { key: t.user(), indexes: { member: 'member' } }),
  /** A removed member keeps its row, so that no newcomer inherits its users' names. */
  boards: table(board, { key: t.member() }),
}

/** The new key's signature on the id that it is to have, and on where. */
export const consent = t.optional(t.string({ max: 1400 }))
export const agreedKey = { key: t.string({ max: 200 }), consent, encryptionKey }
export const newUser = t.object({ name: t.string({ max: 200 }), ...agreedKey, roles: t.optional(roles) })
export type NewUser = Infer<typeof newUser>

type Ctx = Context<typeof state>

/**
 * The row of `keys` that every form of a key has in common. A P-256 point is one key whatever its sign, and whether
 * or not it is a passkey's. No caller's key is spelt so.
 */
function commonFormOf(key: string): string {
  return key.length === 64 ? key : `p256:${key.slice(2, 66)}`
}

/** Every key passes here before it stands for anyone. At genesis the founders have checked consent, as they signed. */
export function checkNewKey(
  ctx: Ctx,
  id: string,
  given: Pick<UserRow, 'key' | 'encryptionKey'>,
  hasAgreed: () => boolean,
): void {
  const { key, encryptionKey } = given
  if (!system('isStrongKey', key) || (encryptionKey !== undefined && !system('isStrongKey', encryptionKey))) {
    refuse('INVALID_KEY', `${id}: expected a key that psephos key new made`, { id })
  }
  if (ctx.state.keys.has(commonFormOf(key))) {
    refuse('KEY_IN_USE', `${id}: that key is or was enrolled; make another with psephos key new`, { id })
  }
  if (ctx.via === LEDGER || hasAgreed()) return
  const claim = ctx.state.claims.get(key)
  if (claim?.member === memberOf(id) && ctx.now < claim.until && encryptionKey === undefined) return
  const advice = `have them run psephos key request <key file> ${id}, and give what it prints in place of the key`
  refuse('NO_CONSENT', `${id}: nothing shows that the key's holder agreed; ${advice}`, { id })
}

function memberOf(id: string): string {
  return id.slice(id.indexOf('@') + 1)
}

/** Stores a user as it now is, and keeps its keys and its member's board in step. */
export function save(ctx: Ctx, event: string, user: UserRow, before?: UserRow): void {
  const { keys, users, boards } = ctx.state
  const { id, member, key, roles, revoked } = user
  if (before && before.key !== key) keys.put(before.key, { id, roles: [], revoked: true })
  keys.put(key, { id, roles, revoked })
  if (commonFormOf(key) !== key) keys.put(commonFormOf(key), { id, roles: [], revoked: true })
  users.put(id, user)
  ctx.emit(event, { id, key, roles }, { to: [id] })

  const isOfficer = roles.includes('officer')
  if (isOfficer === (before?.roles.includes('officer') ?? false)) return
  const current = boards.get(member)!
  const others = current.officers.filter((officer) => officer !== id)
  if (others.length >= MAX_OFFICERS) refuse('TOO_MANY_OFFICERS', `a member has at most ${MAX_OFFICERS} officers`)
  boards.put(member, { ...current, officers: isOfficer ? [...others, id] : others })
}

/** Enrolling someone again just as they are changes nothing, so an import that was cut short can be run again. */
export function enrol(ctx: Ctx, member: string, user: NewUser, nodeKey?: string): string {
  const { name, key, consent, encryptionKey, roles: given = [] } = user
  const id = `${name}@${member}`
  if (!NAME.test(name)) {
    refuse('INVALID_NAME', `${id}: a name has up to 64 lower-case letters, digits and . _ + -`, { id })
  }
  if (name === 'node') refuse('INVALID_NAME', `${id} is the name of the member's node`, { id })
  const roles = checkRoles(id, given)
  const known = ctx.state.users.get(id)
  if (known) {
    const isSame = known.key === key && (consent === undefined || known.encryptionKey === encryptionKey)
    if (isSame && !known.revoked && known.roles.join() === roles.join()) return id
    refuse('USER_EXISTS', `${id} is already enrolled; rotate its key or set its roles instead`, { id })
  }
  checkNewKey(ctx, id, user, () => system('hasAgreed', { id, key, consent, encryptionKey, nodeKey }))
  save(ctx, 'UserAdded', { id, member, key, encryptionKey, roles })
  return id
}

/** Revoking an officer ends its office, so that giving it a key later does not bring that back. */
export function revoke(ctx: Ctx, user: UserRow): void {
  save(ctx, 'UserRevoked', { ...user, roles: user.roles.filter((role) => role !== 'officer'), revoked: true }, user)
}

/** Sets the threshold if one is given, and refuses a board that could no longer act. */
export function settleBoard(ctx: Ctx, member: string, wanted?: number): Board {
  const current = ctx.state.boards.get(member)!
  const { officers } = current
  const threshold = wanted ?? current.threshold
  if (threshold > officers.length) {
    const problem = `${member} would have ${officers.length} officers and need ${threshold} of them to act`
    refuse('THRESHOLD_UNMEETABLE', `${problem}; add an officer, or give a lower threshold`, { threshold })
  }
  if (threshold !== current.threshold) {
    ctx.state.boards.put(member, { ...current, threshold })
    ctx.emit('ThresholdSet', { member, threshold }, { to: [member] })
  }
  return { ...current, threshold }
}

export function majorityOf(count: number): number {
  return Math.floor(count / 2) + 1
}
