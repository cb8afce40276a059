/** Counts people's votes on a proposal. While it is open that is done afresh each time, by the keys and roles of the moment. */
import { t, type Infer, type User } from 'psephos/contract'
import { GOVERNANCE, system } from '@psephos/contract/system'
import { boardsOf, type Board, type Reader } from './authority.js'

/** What a policy demands. For `GOVERNANCE` it is one member's board or, with no member, a quorum of boards. */
export const demand = t.object({
  policy: t.string(),
  role: t.string(),
  member: t.optional(t.member()),
  count: t.int(),
  excludeCaller: t.boolean(),
  expiresInMs: t.int(),
})
export type Demand = Infer<typeof demand>

export const vote = t.object({
  user: t.user(),
  key: t.string(),
  approves: t.boolean(),
  reason: t.optional(t.string()),
  at: t.int(),
})
export type Vote = Infer<typeof vote>

const progress = t.object({
  policy: t.string(),
  role: t.string(),
  member: t.optional(t.member()),
  /** What is counted: the people of one member, or members. */
  of: t.enum('people', 'members'),
  needed: t.int(),
  approvedBy: t.array(t.string()),
  rejectedBy: t.array(t.string()),
  refused: t.boolean(),
})
type Progress = Infer<typeof progress>

export const tallied = t.object({
  at: t.int(),
  progress: t.array(progress),
  /** By user, why a vote had stopped counting. */
  discounted: t.record(t.string()),
})
export type Tallied = Infer<typeof tallied>

/** Undefined for someone who is revoked, or whose member has left. A contract's account has no key, and its id stands in. */
export function presentKeyOf(ctx: Reader, id: string): string | undefined {
  return ctx.user(id) && (ctx.query<{ key: string } | undefined>('_identity', 'user', { id })?.key ?? id)
}

/** Whoever scheduled a job counts as its caller, or putting a call off would be a way to approve one's own. */
export function mayVote(user: User, { role, member = user.member, excludeCaller }: Demand, asked: Voted): boolean {
  const hasAsked = user.id === asked.caller || user.id === asked.scheduledBy
  return user.roles.includes(role) && user.member === member && !(excludeCaller && hasAsked)
}

type Voter = User & { approves: boolean }
type Count = Omit<Progress, 'policy' | 'role' | 'member'>

/** As many rejections as it takes approvals refuse it, and so do enough to leave too few who could approve. */
function count(of: Count['of'], needed: number, electorate: number, yes: string[], no: string[]): Count {
  const refused = yes.length < needed && (no.length >= needed || electorate - no.length < needed)
  return { of, needed, approvedBy: yes, rejectedBy: no, refused }
}

function countPeople(voters: readonly Voter[], needed: number, electorate: number): Count {
  const side = (approves: boolean) => voters.filter((voter) => voter.approves === approves).map(({ id }) => id)
  return count('people', needed, electorate, side(true), side(false))
}

function countBoard(voters: readonly Voter[], { member, threshold, officers }: Board): Count {
  return countPeople(
    voters.filter((voter) => voter.member === member),
    threshold,
    officers.length,
  )
}

export function isMet({ approvedBy, needed }: Count): boolean {
  return approvedBy.length >= needed
}

function countGovernance(ctx: Reader, voters: readonly Voter[], member: string | undefined): Count {
  const boards = boardsOf(ctx)
  if (member !== undefined) {
    return countBoard(voters, boards.find((board) => board.member === member) ?? { member, threshold: 1, officers: [] })
  }
  const voting = boards.filter((board) => voters.some((voter) => voter.member === board.member))
  const side = (holds: (count: Count) => boolean) =>
    voting.filter((board) => holds(countBoard(voters, board))).map((board) => board.member)
  return count(
    'members',
    system('committee').quorum,
    boards.length,
    side(isMet),
    side(({ refused }) => refused),
  )
}

function countRole(voters: readonly Voter[], { member, count: needed }: Demand): Count {
  if (member !== undefined) return countPeople(voters, needed, Infinity)
  // Any member can give its users any role, so each member's holders count once between them.
  const side = (approves: boolean) => [
    ...new Set(voters.filter((voter) => voter.approves === approves).map((voter) => voter.member)),
  ]
  const yes = side(true)
  return count(
    'members',
    needed,
    system('committee').members.length,
    yes,
    side(false).filter((name) => !yes.includes(name)),
  )
}

interface Voted {
  caller: string
  scheduledBy?: string
  approvals: readonly Demand[]
  votes: readonly Vote[]
}

/** Why a vote no longer counts, if it does not. */
export function flawOf(ctx: Reader, proposal: Voted, { user, key }: Vote): string | undefined {
  const presentKey = presentKeyOf(ctx, user)
  if (presentKey === undefined) return 'the user has been revoked, or its member removed'
  // A key is rotated when it may have been stolen, so what it signed no longer counts.
  if (presentKey !== key) return 'the key that cast it has been replaced'
  const voter = ctx.user(user)!
  return proposal.approvals.some((demand) => mayVote(voter, demand, proposal))
    ? undefined
    : 'the user no longer has the role'
}

export function tally(ctx: Reader, proposal: Voted): Tallied {
  const discounted: Record<string, string> = {}
  const standing: Voter[] = []
  for (const vote of proposal.votes) {
    const flaw = flawOf(ctx, proposal, vote)
    if (flaw) discounted[vote.user] = flaw
    else standing.push({ ...ctx.user(vote.user)!, approves: vote.approves })
  }
  const progress = proposal.approvals.map((demand) => {
    const { policy, role, member } = demand
    const voters = standing.filter((voter) => mayVote(voter, demand, proposal))
    return {
      policy,
      role,
      member,
      ...(policy === GOVERNANCE ? countGovernance(ctx, voters, member) : countRole(voters, demand)),
    }
  })
  return { at: ctx.now, progress, discounted }
}
