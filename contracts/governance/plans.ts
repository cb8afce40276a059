/** A shard that has been voted for, from then until its members have agreed on its genesis. */
import { set, t, table, type Context, type Infer, type QueryContext } from 'psephos/contract'
import { refuse, system, type CommitteeMember } from '@psephos/contract/system'
import { boardsOf } from './authority.js'
import { hash, origins, type Origin } from './links.js'
import type { UserRow } from './users.js'

const founder = t.object({
  name: t.member(),
  /** The node that it has announced for the new shard. */
  node: t.optional(t.object({ key: t.string(), addresses: t.array(t.string()) })),
  /** The origin that it has derived. */
  confirmed: t.optional(hash),
})

const plan = t.object({
  name: t.string(),
  members: t.array(founder),
  f: t.int(),
  /** Those who come along besides the officers. */
  users: t.array(t.user()),
  mayBeHome: t.boolean(),
  timeMs: t.int(),
  /** This shard's own origin, which the new one will follow it from. */
  parent: t.optional(hash),
  /** The digest of the basis that those who have confirmed derived from. */
  confirmedBasis: t.optional(hash),
  /** Set once it is linked. */
  genesisHash: t.optional(hash),
})
export type Plan = Infer<typeof plan>

export const state = {
  origins,
  /** Those that are not founded yet. */
  plans: table(plan, { key: t.string() }),
  /** With what the genesis was derived from, for a member that comes back to write its folder. */
  founded: table(t.object({ plan, basis: t.unknown() }), { key: t.string() }),
  /** By shard, member and key. `_identity` has reserved each, which it does only once. */
  announced: set({ key: t.tuple(t.string(), t.string(), t.string()) }),
}

export function usersNamed(ctx: QueryContext<typeof state>, ids: readonly string[]): UserRow[] {
  return ctx.query<UserRow[]>('_identity', 'inGoodStanding', { ids })
}

export function planOfCaller(ctx: Context<typeof state>, name: string): Plan {
  const { member } = ctx.caller
  const plan = ctx.state.plans.get(name)
  if (ctx.state.founded.has(name)) refuse('ALREADY_FOUNDED', `${name} has been founded`, { name })
  if (!plan) return refuse('UNKNOWN_SHARD', `no shard named ${name} has been voted for`, { name })
  if (plan.members.some((founder) => founder.name === member)) return plan
  return refuse('NOT_A_FOUNDER', `${member} is not among the members of ${name}`, { name })
}

/**
 * All that the genesis is derived from, once every member has announced its node. People are taken as they stand, so
 * that a key which is revoked while the members join does not come to life again in the new shard.
 */
export function basisOf(ctx: QueryContext<typeof state>, { name, members, f, users, timeMs, parent }: Plan) {
  if (members.some(({ node }) => !node)) return undefined
  const boards = boardsOf(ctx)
  const founders = members.map(({ name: member, node }) => {
    const { officers, threshold } =
      boards.find((board) => board.member === member) ??
      refuse('UNKNOWN_MEMBER', `${member} is no longer a member: propose ${name} again without it`, { member })
    const ids = new Set([...officers, ...users.filter((id) => id.endsWith(`@${member}`))])
    const people = usersNamed(ctx, [...ids]).map(({ id, key, encryptionKey, roles }) => {
      return { name: id.slice(0, id.indexOf('@')), key, encryptionKey, roles }
    })
    return { name: member, ...node!, threshold, users: people }
  })
  return { name, timeMs, f, members: founders, parent: { name: system('shards').name, origin: parent! } }
}

/** A confirmation is of one basis. If it outlasted that, the last to confirm could found the shard with a revoked key. */
export function foundersOn({ members, confirmedBasis }: Plan, digest: string): Plan['members'] {
  return confirmedBasis === digest ? members : members.map(({ name, node }) => ({ name, node }))
}

export function hasMembers({ members }: Origin, wanted: CommitteeMember[]): boolean {
  const textOf = (all: CommitteeMember[]) =>
    JSON.stringify(all.map(({ name, key, addresses }) => [name, key, addresses]))
  return textOf(members) === textOf(wanted)
}
