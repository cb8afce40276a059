/** A proposal's rows, how it moves between states, and who sees what of it. */
import { set, t, table, type Context, type Infer, type User } from 'psephos/contract'
import { system } from '@psephos/contract/system'
import type { Reader } from './authority.js'
import { listings, relist } from './listing.js'
import { demand, flawOf, isMet, mayVote, presentKeyOf, tallied, tally, vote } from './tally.js'

const proposalState = t.enum('pending', 'approved', 'enacted', 'failed', 'rejected', 'cancelled', 'expired', 'lapsed')
export type ProposalState = Infer<typeof proposalState>

const proposal = t.object({
  id: t.string(),
  caller: t.user(),
  callerKey: t.string(),
  /** If it was a job: the user whose call scheduled that. */
  scheduledBy: t.optional(t.user()),
  /** The first call's `contract.method`, for lists. */
  title: t.string(),
  proposedAt: t.int(),
  expiresAt: t.int(),
  /** The job that records its expiry. One that was made under execution version 1 has none. */
  expiry: t.optional(t.string()),
  approvals: t.array(demand),
  /** By name, the revision of each contract that it calls or deploys. */
  revisions: t.record(t.int()),
  votes: t.array(vote),
  /** As of the last transaction to count the votes, for when it has ended. Execution version 1 kept none. */
  tallied: t.optional(tallied),
  /** By member, why its node could not get it past the members' votes. */
  refusals: t.record(t.string()),
  state: proposalState,
  reason: t.optional(t.string()),
  enactedIn: t.optional(t.string()),
})
export type Proposal = Infer<typeof proposal>

/** Arguments, keys and values are value text. */
export const calls = t.array(t.object({ contract: t.string(), method: t.string(), args: t.string() }))
const text = t.optional(t.string())
export const preview = t.object({
  events: t.array(
    t.object({ contract: t.string(), name: t.string(), data: t.string(), to: t.optional(t.array(t.string())) }),
  ),
  writes: t.array(
    t.object({
      contract: t.string(),
      table: t.string(),
      key: t.string(),
      before: text,
      after: text,
      added: t.optional(t.bigint()),
    }),
  ),
  truncated: t.boolean(),
})

export const state = {
  proposals: table(proposal, { key: t.string() }),
  ...listings,
  /** Apart from `proposals`, so that a vote need not write them again. */
  contents: table(t.object({ calls, preview }), { key: t.string() }),
  outcomes: table(t.unknown(), { key: t.string() }),
  /** The approved ones. Nodes watch this table. */
  ready: set({ key: t.string() }),
}

type Ctx = Context<typeof state>

export function isOpen({ state }: Pick<Proposal, 'state'>): boolean {
  return state === 'pending' || state === 'approved'
}

/** The proposal as it stands now. Time, an upgrade or a revocation can end one with no transaction of its own. */
export function current(ctx: Reader, stored: Proposal): Proposal {
  if (!isOpen(stored)) return stored
  if (ctx.now >= stored.expiresAt) return { ...stored, state: 'expired' }
  const lapsed = (reason: string): Proposal => ({ ...stored, state: 'lapsed', reason })
  const { caller, callerKey, revisions } = stored
  if (presentKeyOf(ctx, caller) !== callerKey)
    return lapsed(`the key with which ${caller} proposed it no longer stands`)
  const changed = Object.keys(revisions).find((name) => system('revision', name) !== revisions[name])
  return changed === undefined ? stored : lapsed(`${changed}, or a policy that governs it, has changed`)
}

export function withTally(ctx: Reader, open: Proposal) {
  return { ...open, tallied: tally(ctx, open) }
}

export function counted(ctx: Reader, stored: Proposal): Proposal {
  const open = withTally(ctx, stored)
  const { progress } = open.tallied
  const refusing = progress.find(({ refused }) => refused)
  if (refusing) return { ...open, state: 'rejected', reason: `rejected by ${refusing.rejectedBy.join(', ')}` }
  return { ...open, state: progress.every(isMet) ? 'approved' : 'pending' }
}

export function save(ctx: Ctx, next: Proposal, before?: ProposalState): ProposalState {
  const { id, state, caller, title, reason } = next
  ctx.state.proposals.put(id, next)
  if (state === before) return state
  relist(ctx, next, { isNew: before === undefined, isOpen: isOpen(next) })
  if (next.expiry && !isOpen(next)) ctx.cancel(next.expiry)
  if (state === 'approved') ctx.state.ready.add(id)
  else if (before === 'approved') ctx.state.ready.delete(id)
  ctx.emit(before === undefined ? 'Proposed' : 'Changed', { id, caller, title, state, reason }, { to: [caller] })
  return state
}

export function isOverseer({ roles }: User): boolean {
  return roles.some((role) => role === 'officer' || role === 'auditor' || role === 'node')
}

export function mayVoteOn(user: User, proposal: Proposal): boolean {
  return proposal.approvals.some((demand) => mayVote(user, demand, proposal))
}

export function awaitsCaller(ctx: Reader, proposal: Proposal): boolean {
  const own = proposal.votes.find(({ user }) => user === ctx.caller.id)
  const hasVoted = own && !flawOf(ctx, proposal, own)
  return proposal.state === 'pending' && mayVoteOn(ctx.caller, proposal) && !hasVoted
}

export function maySee(user: User, proposal: Proposal): boolean {
  return user.id === proposal.caller || isOverseer(user) || mayVoteOn(user, proposal)
}

export function summaryOf({
  id,
  caller,
  scheduledBy,
  title,
  proposedAt,
  expiresAt,
  state,
  reason,
  enactedIn,
}: Proposal) {
  return { id, caller, scheduledBy, title, proposedAt, expiresAt, state, reason, enactedIn }
}

/** A preview shows no one more than they could read had the call committed. */
export function previewFor(user: User, whole: Infer<typeof preview>): Infer<typeof preview> {
  if (isOverseer(user)) return whole
  const events = whole.events.filter(({ to }) => !to || to.includes(user.id) || to.includes(user.member))
  return { ...whole, events, writes: [] }
}
