/** The one place that does arithmetic on f and t (docs/protocol.md, "Quorums"). */

/** What a committee tolerates. */
export interface Faults {
  /** Members that may lie. */
  readonly f: number
  /** Members that may be silent, liars included. */
  readonly t: number
}

export interface Quorums {
  readonly n: number
  /** Matching commit votes with which a commit may be logged. Any two such sets share a correct replica. */
  readonly commit: number
  /** As many as can be waited for: a logged decision, an election, close reports, a seal. */
  readonly live: number
  /** Any set of this size holds a correct replica: so many votes against every digest justify an abort. */
  readonly oneCorrect: number
  /** Votes against every digest, or reports that leave an attempt out, that leave no room for a commit quorum. */
  readonly fastAbort: number
  /** Objections that leave too few members for a commit quorum. */
  readonly blocking: number
  /** Any set of this size holds a replica that is correct, and neither slow nor starting. */
  readonly oneSound: number
  /** Any set of this size holds a right clock. */
  readonly oneRightClock: number
  /** The median of so many clocks lies between two right ones. */
  readonly clockMedian: number
  /** How many members share a budget that is set aside for all the liars. */
  readonly budgetShares: number
  /** Whether n matching votes are a certificate. */
  readonly hasFastPath: boolean
  /** Whether the fallback needs locks, as a majority of an election could miss a logged decision. */
  readonly hasLocks: boolean
  /** Whether the rest can seal without one member. */
  readonly canSpareOne: boolean
  /** Whether a member that has forgotten its votes, and does not know it, is within what is tolerated. */
  readonly toleratesForgetting: boolean
}

export function quorumsOf(n: number, { f, t }: Faults): Quorums {
  const commit = Math.floor((n + f) / 2) + 1
  return {
    n,
    commit,
    live: n - t,
    oneCorrect: f + 1,
    fastAbort: n - commit + f + 1,
    blocking: n - commit + 1,
    oneSound: t + 1,
    oneRightClock: t + 1,
    clockMedian: 2 * t + 1,
    budgetShares: Math.max(1, f),
    hasFastPath: n - t - f >= commit,
    hasLocks: n <= 3 * t + 2 * f,
    canSpareOne: t > 0,
    toleratesForgetting: f > 0,
  }
}

/** Of this many close reports, `live` or more, so many name whatever can ever commit. */
export function namesOfCandidate({ oneCorrect, fastAbort }: Quorums, reports: number): number {
  return Math.min(oneCorrect, reports - fastAbort + 1)
}

/** The greatest f that n members may vote for. */
export function mostLiars(n: number): number {
  return Math.floor((n - 1) / 3)
}

/** What n members tolerate with this f, or by default. */
export function faultsOf(n: number, f = Math.max(unstatedFaults(n).f, Math.min(1, mostLiars(n)))): Faults {
  return { f, t: Math.max(f, n >= 3 ? 1 : 0) }
}

/** For an epoch that states none, as those of 0.1.0 do not. */
export function unstatedFaults(n: number): Faults {
  const f = Math.floor((n - 1) / 5)
  return { f, t: f }
}

/** Once n members have become `next`, and have not said: the default, unless they had voted for another f. */
export function faultsAfter(n: number, { f, t }: Faults, next: number): Faults {
  const wasVoted = mayState(n, { f, t }) && f !== faultsOf(n).f
  return faultsOf(next, wasVoted ? Math.min(f, mostLiars(next)) : undefined)
}

export function mayState(n: number, { f, t }: Faults): boolean {
  return f <= mostLiars(n) && t === faultsOf(n, f).t
}
