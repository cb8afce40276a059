/** Users, their keys and roles, and each member's board of officers. A member manages its own users and no others. */
import { contract, method, query, t, type Context } from 'psephos/contract'
import { LEDGER, refuse, system } from '@psephos/contract/system'
import { needMembers, needOwnBoard, OFFICERS, THE_LEDGER, type Asker } from './authority.js'
import { usersInGroup } from './groups.js'
import { checkRoles, isRegistrarOf, roles } from './roles.js'
import {
  agreedKey,
  checkNewKey,
  enrol,
  majorityOf,
  newUser,
  revoke,
  save,
  settleBoard,
  state,
  type UserRow,
} from './users.js'

const USERS_PER_CALL = 100
const PAGE_ROWS = 500

type Ctx = Context<typeof state>

const newUsers = t.array(newUser, { max: USERS_PER_CALL })
const threshold = t.optional(t.int({ min: 1 }))
const key = t.string({ max: 200 })
const BY_MEMBERS = { allow: (ctx: Asker) => ctx.via === '_members' || ctx.via === LEDGER }

function isOfficer({ caller }: Asker): boolean {
  return caller.roles.includes('officer')
}

/** `touched` are the roles of the users concerned, before the change and after it. */
function authorize(ctx: Ctx, touched: readonly string[]): void {
  if (isRegistrarOf(ctx.caller.roles, touched)) return
  if (isOfficer(ctx)) return needOwnBoard(ctx.state.boards.get(ctx.caller.member)!)
  const problem = `${ctx.caller.id} may handle only users whose roles it holds as registrar:<role>`
  refuse('NOT_ALLOWED', `${problem}; ask an officer`)
}

function mayManage(ctx: Asker, { id }: { id?: string }): boolean {
  const isOwn = id === undefined || id.endsWith(`@${ctx.caller.member}`)
  return isOwn && (isOfficer(ctx) || ctx.caller.roles.includes('registrar'))
}

const MANAGERS = { allow: (ctx: Asker, args: object) => mayManage(ctx, args) }
const SELF_OR_MANAGERS = {
  allow: (ctx: Asker, args: { id: string }) => args.id === ctx.caller.id || mayManage(ctx, args),
}

function userNamed(ctx: Ctx, id: string): UserRow {
  return ctx.state.users.get(id) ?? refuse('UNKNOWN_USER', `${id} is not enrolled`, { id })
}

/** A registrar may not change the threshold, so giving one counts as touching an officer. */
function withThreshold(touched: readonly string[], wanted: number | undefined): readonly string[] {
  return wanted === undefined ? touched : ['officer']
}

export default contract({
  name: '_identity',
  state,
  callableBy: ['_members', '_shards'],
  methods: {
    add: method(
      { users: newUsers, threshold },
      (ctx, { users, threshold }) => {
        const { member } = ctx.caller
        authorize(
          ctx,
          withThreshold(
            users.flatMap(({ roles = [] }) => roles),
            threshold,
          ),
        )
        const ids = users.map((user) => enrol(ctx, member, user))
        if (threshold !== undefined) settleBoard(ctx, member, threshold)
        return ids
      },
      MANAGERS,
    ),

    revoke: method(
      { id: t.user(), threshold },
      (ctx, { id, threshold }) => {
        const user = userNamed(ctx, id)
        const touched = withThreshold(user.roles, threshold)
        const isOffice = touched.includes('officer')
        if (id !== ctx.caller.id || isOffice) authorize(ctx, touched)
        revoke(ctx, user)
        if (isOffice) settleBoard(ctx, user.member, threshold)
      },
      SELF_OR_MANAGERS,
    ),

    /** Officers alone can give a key to someone who is revoked, which restores them. */
    rotate: method(
      { id: t.user(), ...agreedKey },
      (ctx, { id, key, consent, encryptionKey }) => {
        const user = userNamed(ctx, id)
        if (id !== ctx.caller.id) authorize(ctx, user.revoked ? ['officer'] : user.roles)
        checkNewKey(ctx, id, { key, encryptionKey }, () => system('hasAgreed', { id, key, consent, encryptionKey }))
        save(ctx, 'KeyRotated', { ...user, key, encryptionKey, revoked: undefined }, user)
      },
      SELF_OR_MANAGERS,
    ),

    setRoles: method(
      { id: t.user(), roles, threshold },
      (ctx, { id, roles: given, threshold }) => {
        const user = userNamed(ctx, id)
        const roles = checkRoles(id, given)
        const touched = withThreshold([...user.roles, ...roles], threshold)
        authorize(ctx, touched)
        if (user.revoked) refuse('USER_REVOKED', `${id} is revoked; give it a new key first`, { id })
        save(ctx, 'RolesSet', { ...user, roles }, user)
        if (touched.includes('officer')) settleBoard(ctx, user.member, threshold)
      },
      MANAGERS,
    ),

    setThreshold: method(
      { threshold: t.int({ min: 1 }) },
      (ctx, { threshold }) => {
        authorize(ctx, ['officer'])
        settleBoard(ctx, ctx.caller.member, threshold)
      },
      OFFICERS,
    ),

    /** For a member that has lost too many officers' keys to act: a quorum of members appoints a new board. */
    replaceBoard: method(
      { member: t.member(), officers: newUsers, threshold },
      (ctx, { member, officers, threshold = majorityOf(officers.length) }) => {
        needMembers(ctx)
        const old = ctx.state.boards.get(member) ?? refuse('UNKNOWN_MEMBER', `no member is named ${member}`, { member })
        for (const id of old.officers) revoke(ctx, userNamed(ctx, id))
        for (const officer of officers) enrol(ctx, member, { ...officer, roles: [...(officer.roles ?? []), 'officer'] })
        settleBoard(ctx, member, threshold)
      },
      OFFICERS,
    ),

    /** Opens a member's board, at genesis or when it joins. By default it acts by a majority of its officers. */
    admit: method(
      { member: t.member(), officers: newUsers, threshold, nodeKey: t.optional(key) },
      (ctx, { member, officers, threshold = majorityOf(officers.length), nodeKey }) => {
        if (ctx.state.boards.has(member)) {
          refuse('NAME_IN_USE', `${member} is or was a member's name, and its users' ids cannot be reused`, { member })
        }
        ctx.state.boards.put(member, { member, officers: [], threshold: 1 })
        for (const officer of officers)
          enrol(ctx, member, { ...officer, roles: [...(officer.roles ?? []), 'officer'] }, nodeKey)
        if (officers.length > 0 || threshold > 1) settleBoard(ctx, member, threshold)
      },
      BY_MEMBERS,
    ),

    /** A node key stands for its member while the committee lists it, and never for a user. */
    reserveKey: method(
      { member: t.member(), key, hasAgreed: t.optional(t.boolean()) },
      (ctx, { member, key, hasAgreed = false }) => {
        const id = `node@${member}`
        if (key.length !== 64) refuse('INVALID_KEY', `${id}: a node needs an Ed25519 key, from psephos key new`, { id })
        checkNewKey(ctx, id, { key }, () => hasAgreed)
        ctx.state.keys.put(key, { id, roles: [], revoked: true })
      },
      { allow: (ctx: Asker) => ctx.via === '_shards' || BY_MEMBERS.allow(ctx) },
    ),

    found: method(
      { member: t.member(), users: newUsers },
      (ctx, { member, users }) => users.forEach((user) => enrol(ctx, member, user)),
      THE_LEDGER,
    ),
  },
  queries: {
    user: query({ id: t.user() }, (ctx, { id }) => ctx.state.users.get(id)),

    /** Those of these users who are enrolled and not revoked. */
    inGoodStanding: query(
      { ids: t.array(t.user()) },
      (ctx, { ids }) => ids.flatMap((id) => ctx.state.users.get(id) ?? []).filter(({ revoked }) => !revoked),
      { allow: (ctx: Asker) => ctx.via === '_shards' },
    ),

    users: query(
      { member: t.member(), after: t.optional(t.string()) },
      (ctx, { member, after }) => {
        const { rows, next } = ctx.state.users.by('member').scan({ prefix: member, after, limit: PAGE_ROWS })
        return { users: rows.map(({ value }) => value), next }
      },
      {
        allow: (ctx, { member }) =>
          isOfficer(ctx) || ctx.caller.roles.includes('auditor') || mayManage(ctx, { id: `@${member}` }),
      },
    ),

    group: query({ member: t.member(), role: t.optional(t.string({ max: 200 })) }, (ctx, { member, role }) =>
      usersInGroup(ctx, member, role),
    ),

    boards: query({}, (ctx) => system('committee').members.map(({ name }) => ctx.state.boards.get(name)!)),
  },
})
