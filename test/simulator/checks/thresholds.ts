import type { Membership } from '@psephos/core'

/** Worked out afresh from docs/protocol.md, so that the checkers do not rest on the table that they check. */
export function thresholdsOf({ members, faults }: Membership) {
  const n = members.length
  const unstated = Math.floor((n - 1) / 5)
  const { f, t } = faults ?? { f: unstated, t: unstated }
  const commitQuorum = Math.floor((n + f) / 2) + 1
  return { n, f, t, commitQuorum, hasFastPath: n - t - f >= commitQuorum, hasLocks: n <= 3 * t + 2 * f }
}
