import type { Check } from '../checks/violation.js'
import { CLOCK_FAULTS } from '../clocks/faults.js'
import { JOB_FAULTS } from '../jobs/faults.js'
import { SHARD_FAULTS } from '../shards/faults.js'
import type { Sizes } from '../sizes.js'
import { BUNDLE_FAULTS } from './bundles.js'
import { LOCK_FAULTS } from './locks.js'
import { GRANTED_READ_FAULTS } from './granted-reads.js'
import { ISOLATION_FAULTS } from './isolation.js'

/** A bug, planted in the source as the simulator is bundled, to show that the checkers can fail. */
export interface SeededFault {
  /** Under packages/. */
  file: string
  /** It must occur exactly once. */
  find: string
  replace: string
  /** The checker that must catch it. */
  check: Check
  /** The committees that it shows in, if not the large ones. */
  sizes?: Sizes
}

export const SEEDED_FAULTS: Record<string, SeededFault> = {
  ...CLOCK_FAULTS,
  ...BUNDLE_FAULTS,
  ...JOB_FAULTS,
  ...LOCK_FAULTS,
  ...GRANTED_READ_FAULTS,
  ...ISOLATION_FAULTS,
  ...SHARD_FAULTS,
  'commit-quorum-too-small': {
    file: 'core/src/quorum/quorums.ts',
    find: 'Math.floor((n + f) / 2) + 1',
    replace: 'Math.floor((n + f) / 2)',
    check: 'rule',
  },
  'fast-abort-too-small': {
    file: 'core/src/quorum/quorums.ts',
    find: 'fastAbort: n - commit + f + 1',
    replace: 'fastAbort: n - commit + f',
    check: 'both-certificates',
  },
  'abort-logged-on-f-votes': {
    file: 'core/src/quorum/tally.ts',
    find: '>= oneCorrect) return true',
    replace: '>= oneCorrect - 1) return true',
    check: 'both-certificates',
  },
  'one-signer-counted-twice': {
    file: 'core/src/quorum/tally.ts',
    find: '.size === all.length &&',
    replace: '.size > 0 &&',
    check: 'rule',
  },
  'rule-ignored': {
    file: 'core/src/quorum/tally.ts',
    find: 'rule && isRuleMet(rule, approving)',
    replace: 'true',
    check: 'rule',
  },
  'no-fsync': {
    file: 'protocol/src/replica/replica.ts',
    find: 'const send = this.#outbox.take()',
    replace: 'const send = void this.#outbox.take()?.()',
    check: 'double-vote',
  },
  'no-write-check': {
    file: 'protocol/src/voting/evaluator.ts',
    find: 'const overtaken = this.#overtakenOn(contents, index, ran, task.id)',
    replace: 'const overtaken = undefined',
    check: 'serial-replay',
  },
  'no-range-marks': {
    file: 'protocol/src/state/workspace.ts',
    find: 'marks.markRange(from, to, timeUs)',
    replace: 'void 0',
    check: 'serial-replay',
  },
  'no-query-marks': {
    file: 'protocol/src/reads/reader.ts',
    find: 'workspace.leaveMarks(marks)',
    replace: '',
    check: 'serial-replay',
  },
  'marks-forgotten-at-restart': {
    file: 'protocol/src/voting/voter.ts',
    find: 'Math.max(promises.closedUs, this.forgottenMarksUs)',
    replace: 'promises.closedUs',
    check: 'serial-replay',
  },
  'adds-compared-by-value': {
    file: 'protocol/src/state/entry.ts',
    find: "hash(`added ${previous?.version ?? ''}${version}`)",
    replace: "hash('added')",
    check: 'serial-replay',
  },
  'no-marker-check': {
    file: 'protocol/src/voting/execute.ts',
    find: 'if (workspace.guard(markerKey(id), intent.earliestUs <= sealedUs) !== undefined)',
    replace: 'if (false)',
    check: 'acknowledged',
  },
  'no-epoch-check': {
    file: 'protocol/src/voting/evaluator.ts',
    find: 'if (workspace.isEpochOver())',
    replace: 'if (false)',
    check: 'one-chain',
  },
  'signs-below-the-seal': {
    file: 'protocol/src/voting/admitter.ts',
    find: 'if (attempts.isSealed(id)) return replies.sealed(link, role, id, contents.ids)',
    replace: '',
    check: 'double-vote',
  },
  'votes-after-closing': {
    file: 'protocol/src/voting/voter.ts',
    find: 'Math.max(promises.closedUs, this.forgottenMarksUs)',
    replace: 'this.forgottenMarksUs',
    check: 'both-certificates',
  },
  'candidates-need-all-reports': {
    file: 'protocol/src/sealing/reports.ts',
    find: 'const [windowUs] = frequent(reported, neededAt)',
    replace: 'const [windowUs] = frequent(reported, () => live)',
    check: 'one-chain',
  },
  'logs-twice-in-a-view': {
    file: 'protocol/src/recovery/decision-log.ts',
    find: 'else if (this.#logged.has(attempt))',
    replace: 'else if (false)',
    check: 'double-vote',
  },
  'no-fallback': {
    file: 'protocol/src/recovery/decision-log.ts',
    find: 'if (!logged || view > logged.statement.current) {',
    replace: 'if (!logged) {',
    check: 'progress',
  },
  'election-unchecked': {
    file: 'protocol/src/recovery/decision-log.ts',
    find: 'if (!isElection || !areOnAttempt(attempt, entries, peers.committee, verifier)) return',
    replace: '',
    check: 'both-certificates',
  },
  'catch-up-unchecked': {
    file: 'protocol/src/sealing/catch-up.ts',
    find: 'isBundleValid(bundle, archive.epochs, peers.isObserver)',
    replace: 'true',
    check: 'serial-replay',
  },
  'lost-state-ignored': {
    file: 'protocol/src/voting/readiness.ts',
    find: 'return this.#checked && !this.isLost && !this.needs.peers.isObserver',
    replace: 'return this.#checked && !this.needs.peers.isObserver',
    check: 'double-vote',
  },
  'outcome-unchecked': {
    file: 'protocol/src/client/sent-part.ts',
    find: ' || digestOfAll(openings) !== certificate.digest',
    replace: '',
    check: 'serial-replay',
  },
  'dropped-without-proof': {
    file: 'protocol/src/client/submission.ts',
    find: "else if (this.#sent) this.end({ type: 'unknown'",
    replace: "else if (this.#sent) this.end({ type: 'dropped'",
    check: 'refused',
  },
  'conditional-reads-unguarded': {
    file: 'protocol/src/voting/conditional-votes.ts',
    find: 'if (id > writer && workspace?.hasRead(key))',
    replace: 'if (false)',
    check: 'serial-replay',
  },
  'assured-by-too-few': {
    file: 'protocol/src/voting/conditional-votes.ts',
    find: '!peers.committee.members.every((member) => member.key === peers.key || promises.get(member.key) === vote.digest)',
    replace: '[...promises.values()].filter((digest) => digest === vote.digest).length < peers.committee.quorums.n - 2',
    check: 'serial-replay',
  },
  'closing-aborts-a-conditional-vote': {
    file: 'protocol/src/voting/admitter.ts',
    find: "if (known?.life.stage === 'conditional') replies",
    replace: 'if (false) replies',
    check: 'crash',
  },
  'withdrawal-not-journalled': {
    file: 'protocol/src/voting/voter.ts',
    find: "journal.append({ type: 'withdrawn', attempt: record.id })",
    replace: '',
    check: 'dirty-read',
  },
  'conditions-forgotten-at-restart': {
    file: 'protocol/src/voting/restore.ts',
    find: 'if (open.length > 0)',
    replace: 'if (false)',
    check: 'dirty-read',
  },
  'conditional-vote-not-journalled': {
    file: 'protocol/src/voting/voter.ts',
    find: "journal.append({ type: 'conditional',",
    replace: "void ({ type: 'conditional',",
    check: 'double-vote',
  },
  'query-believed-from-f+1': {
    file: 'protocol/src/client/signed-read.ts',
    find: 'const needed = { commit, oneCorrect,',
    replace: 'const needed = { commit: oneCorrect, oneCorrect,',
    check: 'serial-replay',
  },
  'seal-of-any-size': {
    file: 'core/src/ledger/block.ts',
    find: 'seal.length < committee.quorums.live',
    replace: 'seal.length < 1',
    check: 'forgery',
  },
  'epoch-of-signature-ignored': {
    file: 'core/src/quorum/tally.ts',
    find: 'epoch === committee.epoch && ',
    replace: '',
    check: 'forgery',
  },
  'network-not-signed': {
    file: 'core/src/signing/batch.ts',
    find: '${FORMAT} ${network} ${epoch}',
    replace: '${FORMAT} ${epoch}',
    check: 'forgery',
  },
  'epoch-change-unverified': {
    file: 'core/src/ledger/epochs.ts',
    find: '!isSealedBy(change, this.current, this.verifier)',
    replace: 'change.header.epoch !== this.current.epoch',
    check: 'forgery',
  },
  'logged-certificate-of-n-2f': {
    file: 'core/src/quorum/certificate.ts',
    find: 'all.length >= committee.quorums.live',
    replace: 'all.length >= committee.quorums.live - committee.faults.f',
    check: 'forgery',
  },
  'certificate-mixes-views': {
    file: 'core/src/quorum/certificate.ts',
    find: ' && a.view === b.view',
    replace: '',
    check: 'forgery',
  },
  'accepts-proposal-for-left-view': {
    file: 'protocol/src/recovery/decision-log.ts',
    find: ' && view >= logged.statement.current',
    replace: '',
    check: 'double-vote',
  },
  'caller-signature-unchecked': {
    file: 'core/src/ledger/attempt.ts',
    find: 'isMeant && verifier.isSignedBy(byCaller, intent.caller)',
    replace: 'isMeant',
    check: 'forgery',
  },
  'no-query-lease': {
    file: 'protocol/src/reads/reader.ts',
    find: 'if (timeUs > promises.current.leaseUs)',
    replace: 'if (false)',
    check: 'serial-replay',
  },
  'reasons-shown-to-helpers': {
    file: 'protocol/src/voting/replies.ts',
    find: "role === 'driver' ||",
    replace: 'true ||',
    check: 'secrecy',
  },
  'events-shown-to-all': {
    file: 'core/src/values/access.ts',
    find: 'return to === null ||',
    replace: 'return true ||',
    check: 'secrecy',
  },
  'history-runs-past-its-end': {
    file: 'protocol/src/services/history.ts',
    find: '[stateKey, until + 1]',
    replace: '[stateKey, until + 2]',
    check: 'service',
  },
  'snapshot-reads-the-present': {
    file: 'protocol/src/services/past-state.ts',
    find: 'this.#values.set(key, value)',
    replace: 'this.#values.set(key, guess)',
    check: 'service',
  },
  'simulation-runs-early': {
    file: 'protocol/src/reads/ledger-reader.ts',
    find: 'if (earlyMs > 1) await',
    replace: 'if (false) await',
    check: 'progress',
  },
  'attempts-run-early': {
    file: 'protocol/src/voting/voter.ts',
    find: 'earlyMs > 0 && clock.monotonicUs() < this.#contendedUntilUs',
    replace: 'false',
    check: 'progress',
  },
  'staller-not-barred': {
    file: 'protocol/src/voting/priority.ts',
    find: 'if (!staller || !caller) return',
    replace: 'return',
    check: 'progress',
  },
  'keys-not-reserved': {
    file: 'protocol/src/voting/priority.ts',
    find: 'return reserved && {',
    replace: 'return undefined && {',
    check: 'progress',
  },
  'windows-resolved-in-turn': {
    file: 'protocol/src/sealing/sealer.ts',
    find: 'MAX_OPEN_WINDOWS = 32',
    replace: 'MAX_OPEN_WINDOWS = 1',
    check: 'progress',
  },
  'members-fill-callers-room': {
    file: 'protocol/src/admission/room.ts',
    find: 'if (key === this.needs.peers.key) return this.own',
    replace: 'return this.callers',
    check: 'progress',
  },
  'challenge-unchecked': {
    file: 'protocol/src/wire/roll-call.ts',
    find: 'this.#challenges.get(answer.statement.challenge)',
    replace: 'this.clock.monotonicUs()',
    check: 'freshness',
  },
  'read-ignores-round-trip': {
    file: 'protocol/src/client/network-time.ts',
    find: 'median(({ highUs }) => highUs) - STALENESS_US',
    replace: 'likelyUs',
    check: 'freshness',
  },
  'write-ignores-round-trip': {
    file: 'protocol/src/client/network-time.ts',
    find: 'median(({ lowUs }) => lowUs) + aheadMs * 500',
    replace: 'likelyUs',
    check: 'freshness',
  },
  'roll-call-of-too-few': {
    file: 'protocol/src/wire/roll-call.ts',
    find: '[current.quorums.live - 1]',
    replace: '[current.quorums.live - 2]',
    check: 'forgery',
  },
  'vote-names-hidden-key': {
    file: 'protocol/src/voting/voter.ts',
    find: '!state.mayRead(intent.caller, path, listedBy(byCaller))',
    replace: 'false',
    check: 'secrecy',
  },
  'rule-shown-to-helpers': {
    file: 'protocol/src/voting/replies.ts',
    find: 'votesLength(votes) === 0',
    replace: "votesLength(votes.filter(({ statement }) => statement.type === 'abort')) === 0",
    check: 'secrecy',
  },
  'adoption-minds-any-delete': {
    file: 'protocol/src/voting/adoption.ts',
    find: "if (operation !== 'delete') return true",
    replace: 'return true',
    check: 'acknowledged',
  },
  'state-hashes-not-compared': {
    file: 'protocol/src/sealing/state-hashes.ts',
    find: 'if (agreeing >= peers.committee.quorums.commit)',
    replace: 'if (false)',
    check: 'damage',
  },
  'one-state-hash-condemns': {
    file: 'protocol/src/sealing/state-hashes.ts',
    find: 'if (agreeing >= peers.committee.quorums.commit)',
    replace: 'if (agreeing >= peers.committee.faults.f)',
    check: 'damage',
  },
  'tally-unchecked': {
    file: 'protocol/src/storage/scrub.ts',
    find: 'return this.#check.faultIn()',
    replace: 'return undefined',
    check: 'damage',
  },
}
