import { timeOf, type AttemptId, type Hex, type Member, type Timing } from '@psephos/core'

/** One order of members serves a whole window, so that its recoveries share frames, signatures and fsyncs. */
function windowOf(attempt: AttemptId, { windowMs }: Timing): number {
  return Math.ceil(timeOf(attempt) / 1000 / windowMs)
}

/** How many of these members begin to finish an attempt before this one does. */
export function turnOf(key: Hex, attempt: AttemptId, members: readonly Member[], timing: Timing): number {
  const count = Math.max(members.length, 1)
  return (members.findIndex((member) => member.key === key) + count - (windowOf(attempt, timing) % count)) % count
}

/** Counting from 1, the first led view goes to the member whose turn is first, so the election rides on the replies to it. */
export function leaderOf(attempt: AttemptId, view: number, members: readonly Member[], timing: Timing): Hex {
  return members[(windowOf(attempt, timing) + (view % members.length) + members.length - 1) % members.length]!.key
}
