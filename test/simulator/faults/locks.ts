import { plantingIn, type SeededFault } from './seeded-fault.js'

const inFile = plantingIn('small')
const inTable = inFile('core/src/quorum/quorums.ts')
const inTally = inFile('core/src/quorum/tally.ts')
const inLocks = inFile('protocol/src/recovery/locks.ts')
const inLog = inFile('protocol/src/recovery/decision-log.ts')
const inReports = inFile('protocol/src/sealing/reports.ts')
const inBodies = inFile('protocol/src/admission/held-bodies.ts')
const inSentBody = inFile('protocol/src/client/sent-body.ts')
const inConditionalVotes = inFile('protocol/src/voting/conditional-votes.ts')

/** One for each rule of small committees. */
export const LOCK_FAULTS: Record<string, SeededFault> = {
  'fast-path-at-any-size': inTally('forgery', 'hasFastPath && group', 'group'),
  'abort-needs-f+1-at-any-size': inTally('progress', '!hasFastPath && this.votes.length >= live', 'false'),
  'conditional-votes-at-any-size': inConditionalVotes(
    'lock',
    'if (!peers.committee.quorums.hasFastPath) return false',
    '',
  ),
  'promises-heard-at-any-size': inConditionalVotes(
    'lock',
    'if (!this.needs.peers.committee.quorums.hasFastPath) return',
    '',
  ),
  'election-at-any-size': inTable('lock', 'hasLocks: n <= 3 * t + 2 * f', 'hasLocks: false'),
  'abort-logged-in-view-0': inLocks('lock', '(digest === null ? 1 : 0)', '0'),
  'lock-on-too-few-prepares': inLocks('lock', 'prepares.length < committee.quorums.commit', 'prepares.length < 2'),
  'locks-ignored': inLocks(
    'lock',
    'highest < 0 ? justifiedBy(scope, proposal.votes) : lockedBy',
    'justifiedBy(scope, proposal.votes) ?? lockedBy',
  ),
  'no-view-without-a-lock': inLocks(
    'progress',
    '(scope, votes) => justifiedBy(scope, votes) !== undefined',
    '() => false',
  ),
  'locked-replica-prepares-in-view-1': inLog(
    'double-vote',
    'else if (this.#logged.has(attempt))',
    'else if (this.#logged.has(attempt) && (digest || this.#logged.get(attempt).statement.current > 0))',
  ),
  'locks-in-a-view-that-it-left': inLog(
    'double-vote',
    'needsPrepares(view) || !this.#mayLog(attempt, view)',
    'needsPrepares(view)',
  ),
  'prepares-twice-in-a-view': inLog(
    'double-vote',
    'if (this.#logged.get(attempt)?.prepared?.prepare.view === view) return',
    '',
  ),
  'view-forgotten-at-restart': inLog(
    'double-vote',
    'if (this.needs.attempts.isSealed(entry.attempt)) continue',
    "if (this.needs.attempts.isSealed(entry.attempt) || entry.type === 'prepare' || entry.entry?.type === 'unlocked') continue",
  ),
  'candidates-need-f+1-names': inReports('one-chain', 'namesOfCandidate(quorums, lists.length)', 'quorums.oneCorrect'),
  'window-needs-f+1-names': inReports(
    'crash',
    'frequent(reported, neededAt)',
    'frequent(reported, () => quorums.oneCorrect)',
  ),
  'made-up-names-finished-at-once': inFile('protocol/src/sealing/sealer.ts')(
    'progress',
    'if (!doubtful.has(id)) this',
    'this',
  ),
  'made-up-names-not-paced': inFile('protocol/src/sealing/doubtful-names.ts')(
    'progress',
    'ROUND_SHARE = 1 / 64',
    'ROUND_SHARE = 1',
  ),
  'no-patience-for-a-slow-member': inFile('protocol/src/client/submission.ts')(
    'progress',
    ' || this.#lastAbort?.impasse ?',
    ' ?',
  ),
  'one-objection-is-a-rejection': inTable('alone', 'blocking: n - commit + 1', 'blocking: n - t - commit + 1'),
  'any-disk-trusted-at-f-0': inTable('double-vote', 'toleratesForgetting: f > 0', 'toleratesForgetting: true'),
  'two-clocks-taken-for-a-median': inFile('protocol/src/time/replica-time.ts')(
    'time',
    'stated.length < clockMedian',
    'false',
  ),
  'time-goes-by-f': inTable('time', 'oneRightClock: t + 1', 'oneRightClock: f + 1'),
  'lost-replica-takes-the-time-from-one-peer': inFile('protocol/src/time/replica-time.ts')(
    'acknowledged',
    ' || stated.length < peers.committee.quorums.clockMedian',
    '',
  ),
  'error-believed-from-f+1': inFile('protocol/src/client/signed-read.ts')(
    'service',
    "answer.type === 'error' ? 'commit'",
    "answer.type === 'error' ? 'oneCorrect'",
  ),
  'forged-body-refused-to-its-driver': inBodies(
    'progress',
    "if (fault?.[0] !== 'signature' && fault?.[0] !== 'too-large')",
    '',
  ),
  'body-asked-of-one-source': inSentBody('progress', 'this.#searches++ %', 'round %'),
  'body-fetched-while-starting': inBodies(
    'progress',
    'if (time.nowUs() === undefined) return this.#tell([link], name, STARTING)',
    '',
  ),
  'body-outlives-its-grant': inSentBody('progress', 'this.#untilUs <= this.context.time.nowUs()', 'false'),
  'body-given-up-on-f+1-refusals': inTable('progress', 'oneSound: t + 1', 'oneSound: f + 1'),
}
