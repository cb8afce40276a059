import type { AttemptId, Committee, Decision, Verifier, Vote } from '@psephos/core'
import type { MessageOf } from '../wire/messages.js'

export type Elect = MessageOf<'elect'>
export type Proposal = MessageOf<'propose'>
/** The signatures that justify a decision. */
export type Backing = Pick<Proposal, 'votes' | 'prepares'>

/** Whose signatures count, and on which attempt. */
export interface Scope {
  attempt: AttemptId
  committee: Committee
  verifier: Verifier
}

/** All that differs between the two fallbacks: what justifies logging in a view (docs/protocol.md, "Recovery"). */
export interface FallbackRule {
  /** The first view that has a leader. */
  readonly firstLedView: number
  /** The view in which votes alone justify this decision. */
  openingViewOf(decision: Decision): number
  /** Whether a replica only prepares what is justified in this view, and logs it once a commit quorum has. */
  needsPrepares(view: number): boolean
  /** Whether a later leader must be shown the votes behind what was logged in this view. */
  needsVotes(view: number): boolean
  /** Whether a replica that has logged nothing may join an election, when it is shown these votes. */
  mayJoinUnlocked(scope: Scope, votes: readonly Vote[]): boolean
  /** Whether a leader can use this entry, whose signature holds. */
  isUsable(scope: Scope, elect: Elect): boolean
  /** What a leader sends with these entries. */
  backingOf(committee: Committee, elects: readonly Elect[]): Backing
  /** What a proposal justifies, if anything. Its entries are n-t members', from its view. */
  decisionOf(scope: Scope, proposal: Proposal): Decision | undefined
}
