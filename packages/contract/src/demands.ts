/** What a `require` hook may return. All of it is plain data, which each replica resolves against the committee. */
import { memberOfUser } from '@psephos/core/values'

export interface Forbidden {
  readonly kind: 'forbid'
  readonly reason: string
  readonly data?: unknown
}

export interface ApprovalsOptions {
  role: string
  /** Whose holders of the role. If left out, any member's, and each member's holders count once between them. */
  member?: string
  /** How many approvals; 1 by default. */
  count?: number
  /** Whether the caller is barred from approving their own call. */
  excludeCaller?: boolean
  /** Such as `90s`, `30m`, `12h` or `2d`, or milliseconds; seven days by default. */
  expiresIn?: string | number
}

export interface Approvals {
  readonly kind: 'approvals'
  readonly options: ApprovalsOptions
}

/** A member's name stands for that member's vote. */
type Part = string | QuorumRule

export interface QuorumRule {
  readonly kind: 'quorum'
  readonly threshold: number | 'majority' | 'all'
  /** Absent for the whole committee. */
  readonly parts?: readonly (readonly [Part | Approvals, number])[]
}

export type Demand = Forbidden | Approvals | QuorumRule

/** Parts may be given one by one or as an array. */
type Listed<T> = readonly (T | readonly T[])[]

function quorum(threshold: QuorumRule['threshold'], parts: Listed<Part | Approvals> | undefined): QuorumRule {
  return { kind: 'quorum', threshold, parts: parts?.flat().map((part) => [part as Part, 1]) }
}

function orCommittee(parts: Listed<Part>): Listed<Part> | undefined {
  return parts.length > 0 ? parts : undefined
}

/** The call fails, on every replica and for good, with this `reason` and `data`. */
export function forbid(reason: string, data?: unknown): Forbidden {
  return { kind: 'forbid', reason, data }
}

/** The call is parked as a proposal until enough people approve it. */
export function approvals(options: ApprovalsOptions): Approvals {
  return { kind: 'approvals', options }
}

/** Each of these members must vote for it. */
export function members(...names: Listed<string>): QuorumRule {
  return quorum('all', names)
}

/** The member of each of these users must vote for it. */
export function parties(...users: Listed<string | { readonly id: string }>): QuorumRule {
  return members(users.flat().map((user) => memberOfUser(typeof user === 'string' ? user : user.id)))
}

/** `count` of these parts, or of all members if none is given. */
export function atLeast(count: number, ...parts: Listed<Part>): QuorumRule {
  return quorum(count, orCommittee(parts))
}

/** More than half of these parts, or of all members if none is given. */
export function majority(...parts: Listed<Part>): QuorumRule {
  return quorum('majority', orCommittee(parts))
}

/** Every member must vote for it. */
export function unanimous(): QuorumRule {
  return quorum('all', undefined)
}

/** The weights of the members that vote for it must add up to `threshold`. All are whole numbers. */
export function weighted(threshold: number, weights: Readonly<Record<string, number>>): QuorumRule {
  return { kind: 'quorum', threshold, parts: Object.entries(weights) }
}

/** Every part must be met. Only here can people's approvals be combined, with each other or with members' votes. */
export function all(...parts: Listed<Part | Approvals>): QuorumRule {
  return quorum('all', parts)
}

/** One part is enough. */
export function any(...parts: Listed<Part>): QuorumRule {
  return quorum(1, parts)
}
