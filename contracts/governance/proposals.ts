/** Calls that wait for people's approval. The replica parks and enacts them; this contract keeps the votes. */
import { contract, method, query, t, type Context } from 'psephos/contract'
import { GOVERNANCE, refuse, system } from '@psephos/contract/system'
import { THE_LEDGER } from './authority.js'
import { listPage } from './listing.js'
import {
  awaitsCaller,
  calls,
  counted,
  current,
  isOpen,
  isOverseer,
  maySee,
  mayVoteOn,
  preview,
  previewFor,
  save,
  state,
  summaryOf,
  withTally,
  type Proposal,
} from './proposal.js'
import { demand, presentKeyOf, tally } from './tally.js'

/** So that no member can make a proposal too costly to count. */
const VOTES_PER_MEMBER = 32

type Ctx = Context<typeof state>

const id = t.string({ max: 200 })
const reason = t.string({ max: 1000 })

function visibleProposal(ctx: Ctx, id: string): Proposal {
  const stored = ctx.state.proposals.get(id)
  if (stored && maySee(ctx.caller, stored)) return stored
  return refuse('UNKNOWN_PROPOSAL', `there is no proposal ${id} that ${ctx.caller.id} may see or vote on`)
}

function openProposal(ctx: Ctx, id: string): Proposal {
  const stored = visibleProposal(ctx, id)
  const { state, reason } = current(ctx, stored)
  if (isOpen({ state })) return stored
  return refuse('PROPOSAL_ENDED', `the proposal has ended as ${state}${reason ? `: ${reason}` : ''}`, { state })
}

/** A second vote by the same person replaces the first. */
function withVote(ctx: Ctx, proposal: Proposal, approves: boolean, reason?: string): Proposal {
  const { id: user, member } = ctx.caller
  const others = proposal.votes.filter((vote) => vote.user !== user)
  if (others.filter((vote) => vote.user.endsWith(`@${member}`)).length >= VOTES_PER_MEMBER) {
    refuse('TOO_MANY_VOTES', `at most ${VOTES_PER_MEMBER} of one member's people may vote on a proposal`)
  }
  return { ...proposal, votes: [...others, { user, key: presentKeyOf(ctx, user)!, approves, reason, at: ctx.now }] }
}

function cast(ctx: Ctx, id: string, approves: boolean, reason?: string) {
  const proposal = openProposal(ctx, id)
  if (ctx.caller.roles.includes('node') || !mayVoteOn(ctx.caller, proposal)) {
    const wanted = proposal.approvals.map(
      ({ role, member = 'any member', excludeCaller }) =>
        `${role} of ${member}${excludeCaller ? ', other than its caller' : ''}`,
    )
    refuse('NOT_AN_APPROVER', `${ctx.caller.id} has no vote on this proposal, which needs: ${wanted.join('; ')}`)
  }
  return save(ctx, counted(ctx, withVote(ctx, proposal, approves, reason)), proposal.state)
}

export default contract({
  name: '_proposals',
  state,
  methods: {
    approve: method({ id }, (ctx, { id }) => cast(ctx, id, true)),

    reject: method({ id, reason: t.optional(reason) }, (ctx, { id, reason }) => cast(ctx, id, false, reason)),

    cancel: method({ id }, (ctx, { id }) => {
      const proposal = openProposal(ctx, id)
      if (proposal.caller !== ctx.caller.id)
        refuse('NOT_THE_CALLER', `only ${proposal.caller} may cancel this proposal`)
      return save(ctx, { ...withTally(ctx, proposal), state: 'cancelled' }, proposal.state)
    }),

    /** An attempt that members vote down leaves nothing on the ledger, so f + 1 nodes must say that it happened. */
    reportRefusal: method(
      { id, reason },
      (ctx, { id, reason }) => {
        const proposal = openProposal(ctx, id)
        if (proposal.state !== 'approved') refuse('NOT_APPROVED', 'the proposal is not approved')
        const refusals = { ...proposal.refusals, [ctx.caller.member]: reason }
        const { members, f } = system('committee')
        const isFinal = members.filter(({ name }) => Object.hasOwn(refusals, name)).length > f
        return save(ctx, { ...proposal, refusals, ...(isFinal && { state: 'rejected', reason }) }, proposal.state)
      },
      { allow: [{ role: 'node' }] },
    ),

    park: method(
      { calls, approvals: t.array(demand), revisions: t.record(t.int()), preview, scheduledBy: t.optional(t.user()) },
      (ctx, { calls, approvals, revisions, preview, scheduledBy }) => {
        const caller = ctx.caller.id
        const more = calls.length > 1 ? ` and ${calls.length - 1} more` : ''
        const expiresAt = ctx.now + Math.min(...approvals.map(({ expiresInMs }) => expiresInMs))
        const parked: Proposal = {
          id: ctx.id,
          caller,
          callerKey: presentKeyOf(ctx, caller) ?? refuse('NOT_A_USER', 'a node cannot make a call that needs approval'),
          scheduledBy,
          title: `${calls[0]!.contract}.${calls[0]!.method}${more}`,
          proposedAt: ctx.now,
          expiresAt,
          expiry: ctx.schedule(expiresAt, 'expire', { id: ctx.id }),
          approvals,
          revisions,
          votes: [],
          refusals: {},
          state: 'pending',
        }
        ctx.state.contents.put(ctx.id, { calls, preview })
        // An officer who proposes a change to the consortium is for it. A policy's approvals are always given apart.
        const isGovernance = approvals.every(({ policy }) => policy === GOVERNANCE)
        save(ctx, isGovernance ? counted(ctx, withVote(ctx, parked, true)) : withTally(ctx, parked))
      },
      THE_LEDGER,
    ),

    /** It is past its deadline whether or not this has run. This tells its caller, and frees what waited for it. */
    expire: method(
      { id },
      (ctx, { id }) => {
        const stored = ctx.state.proposals.get(id)!
        save(ctx, withTally(ctx, current(ctx, stored)), stored.state)
      },
      { allow: 'self' },
    ),

    /** What to enact; or nothing, if the approval no longer holds, which is then recorded. */
    due: method(
      { id },
      (ctx, { id }) => {
        const stored = visibleProposal(ctx, id)
        if (stored.state !== 'approved') refuse('NOT_APPROVED', `the proposal is ${stored.state}`)
        const standing = current(ctx, stored)
        const proposal = isOpen(standing) ? counted(ctx, standing) : standing
        const { caller, scheduledBy, approvals, revisions, state } = proposal
        // Now, as the calls may change who can vote, and by what rule.
        save(ctx, proposal, stored.state)
        if (state === 'approved')
          return { caller, scheduledBy, approvals, revisions, calls: ctx.state.contents.get(id)!.calls }
      },
      THE_LEDGER,
    ),

    conclude: method(
      { id, state: t.enum('enacted', 'failed', 'lapsed'), reason: t.optional(reason), outcome: t.unknown() },
      (ctx, { id, state, reason, outcome }) => {
        const proposal = ctx.state.proposals.get(id)!
        if (outcome !== undefined) ctx.state.outcomes.put(id, outcome)
        save(ctx, { ...proposal, state, reason, enactedIn: ctx.id }, proposal.state)
      },
      THE_LEDGER,
    ),
  },
  queries: {
    get: query({ id }, (ctx, { id }) => {
      const stored = ctx.state.proposals.get(id)
      if (!stored || !maySee(ctx.caller, stored)) return undefined
      const isEntitled = stored.caller === ctx.caller.id || isOverseer(ctx.caller)
      return { ...summaryOf(current(ctx, stored)), outcome: isEntitled ? ctx.state.outcomes.get(id) : undefined }
    }),

    details: query({ id }, (ctx, { id }) => {
      const stored = ctx.state.proposals.get(id)
      if (!stored || !maySee(ctx.caller, stored)) return undefined
      const { calls, preview } = ctx.state.contents.get(id)!
      const final = isOpen(current(ctx, stored)) ? undefined : stored.tallied
      const { progress, discounted } = final ?? tally(ctx, stored)
      return {
        calls,
        preview: previewFor(ctx.caller, preview),
        votes: stored.votes.map(({ user, approves, reason, at }) => ({
          user,
          approves,
          reason,
          at,
          discounted: discounted[user],
        })),
        progress,
        countedAt: final?.at,
      }
    }),

    /** The open ones, the soonest to expire first; or with `all`, the newest first. A page may be empty and not the last. */
    list: query({ all: t.optional(t.boolean()), after: t.optional(t.string()) }, (ctx, { all, after }) => {
      const { ids, next } = listPage(ctx, isOverseer(ctx.caller), all ?? false, after)
      const visible = ids.map((id) => current(ctx, ctx.state.proposals.get(id)!))
      return { proposals: visible.filter((proposal) => all || isOpen(proposal)).map(summaryOf), next }
    }),

    /** Those of `list` on which the caller may vote, and has no vote that counts. */
    inbox: query({ after: t.optional(t.string()) }, (ctx, { after }) => {
      const { ids, next } = listPage(ctx, false, false, after)
      const listed = ids.map((id) => current(ctx, ctx.state.proposals.get(id)!))
      return { proposals: listed.filter((proposal) => awaitsCaller(ctx, proposal)).map(summaryOf), next }
    }),
  },
})
