/**
 * Explores every run of one attempt, up to a view, with f replicas that sign anything. It follows docs/protocol.md,
 * "Recovery", and takes its thresholds from the table. There are no clocks, crashes or sealing here.
 */
export const [COMMIT, ABORT] = [0, 1]
const DECISIONS = [COMMIT, ABORT]
const NOTHING = -1

/**
 * A correct replica has a vote and a view, and by view what it has logged and prepared.
 * @param rule Gives, for one state, what may be logged and what a replica may prepare.
 * @returns What can go wrong, or 'safe'.
 */
export function explore({ quorums, f, lastView, rule, broken }) {
  const { n, commit, live, oneCorrect, fastAbort, hasFastPath } = quorums
  const nothing = Array(lastView + 1).fill(NOTHING)
  const seen = new Set()
  const stack = []
  const replicaOf = (vote, view, logged, prepared) => ({
    vote,
    view,
    logged,
    prepared,
    key: `${view}${logged}${prepared}`,
  })
  const visit = (replicas) => {
    // Votes count only by their number, so replicas that differ in nothing else are alike.
    const key =
      replicas.filter(({ vote }) => vote === COMMIT).length +
      ' ' +
      replicas
        .map((replica) => replica.key)
        .sort()
        .join()
    if (seen.size < seen.add(key).size) stack.push(replicas)
  }
  for (let yes = 0; yes <= n - f; yes++)
    visit(Array.from({ length: n - f }, (_, at) => replicaOf(at < yes ? COMMIT : ABORT, 0, nothing, nothing)))

  for (let replicas; (replicas = stack.pop());) {
    const signers = (holds) => f + replicas.filter(holds).length
    const [commits, aborts] = DECISIONS.map((decision) => signers(({ vote }) => vote === decision))
    const isJustified = [commits >= commit, aborts >= (hasFastPath ? oneCorrect : live - commit + 1)]
    const isLogged = (decision) => nothing.some((_, view) => signers(({ logged }) => logged[view] === decision) >= live)
    const isCommitted = isLogged(COMMIT) || ((hasFastPath || broken === 'a fast path at any size') && commits >= n)
    if (isCommitted && (isLogged(ABORT) || aborts >= fastAbort)) return 'both certificates'
    if (isCommitted && commits < commit) return 'a commit without a quorum'

    const { mayLog, mayPrepare, mayAdvance } = rule({ replicas, signers, isJustified, quorums, f, broken })
    replicas.forEach((replica, at) => {
      const { vote, view: current, logged, prepared } = replica
      const become = (...next) => visit(replicas.with(at, replicaOf(vote, ...next)))
      for (let view = broken === 'a view that was left is used' ? 0 : current; view <= lastView; view++) {
        const reached = Math.max(view, current)
        if (view > current && mayAdvance(replica)) become(view, logged, prepared)
        for (const decision of DECISIONS) {
          if (logged[view] === NOTHING && mayLog(view, decision)) become(reached, logged.with(view, decision), prepared)
          if (prepared[view] === NOTHING && mayPrepare(replica, view, decision))
            become(reached, logged, prepared.with(view, decision))
        }
      }
    })
  }
  return 'safe'
}

/** The last view before this one in which the replica logged. */
const lockOf = ({ logged }, below) => logged.findLastIndex((decision, view) => view < below && decision !== NOTHING)

export function locks({ replicas, signers, isJustified, quorums, f, broken }) {
  const mayLog = (view, decision) =>
    view === 0
      ? isJustified[decision] && (decision === COMMIT || broken === 'an abort is logged in view 0')
      : signers(({ prepared }) => prepared[view] === decision) >= quorums.commit - Number(broken === 'too few prepares')

  function mayPropose(view, decision) {
    const hasEntries = (highest) =>
      f + replicas.filter((one) => one.view >= view && lockOf(one, view) <= highest).length >= quorums.live
    if (isJustified[decision] && hasEntries(broken === 'locks are ignored' ? view : NOTHING)) return true
    return Array.from({ length: view }).some((_, earlier) => mayLog(earlier, decision) && hasEntries(earlier))
  }

  function mayPrepare({ logged }, view, decision) {
    if (view !== 1) return view > 1 && mayPropose(view, decision)
    const isFree = logged[0] === NOTHING || broken === 'a locked replica prepares in view 1'
    return decision === ABORT && isJustified[ABORT] && isFree
  }
  return { mayLog, mayPrepare, mayAdvance: () => true }
}

export function majority({ replicas, isJustified, quorums, f, broken }) {
  function mayLog(view, decision) {
    if (view === 0) return isJustified[decision] || (decision === ABORT && broken === 'an abort needs no votes')
    // An entry shows what was last logged before the view, or in it. Liars side with whichever is wanted.
    const showing = (wanted) =>
      replicas.filter(
        (one) => one.view >= view && [view, view + 1].some((below) => one.logged[lockOf(one, below)] === wanted),
      )
    const backers = showing(decision)
    const others = showing(1 - decision).filter((one) => !backers.includes(one))
    const ours = f + backers.length
    const theirs = Math.max(0, quorums.live - Number(broken === 'too few entries') * 2 - ours)
    if (theirs > others.length) return false
    return decision === COMMIT ? ours > theirs : ours >= theirs || broken === 'any abort in an election aborts'
  }
  return { mayLog, mayPrepare: () => false, mayAdvance: (replica) => lockOf(replica, Infinity) !== NOTHING }
}
