import { plantingIn, type SeededFault } from '../faults/seeded-fault.js'

const inFile = plantingIn('shards')
const inAttempt = inFile('core/src/ledger/attempt.ts')
const inIntent = inFile('core/src/ledger/intent.ts')
const inBundle = inFile('core/src/ledger/bundle.ts')
const inVote = inFile('core/src/quorum/vote.ts')
const inCertificate = inFile('core/src/quorum/certificate.ts')
const inParts = inFile('protocol/src/voting/parts.ts')
const inRequests = inFile('protocol/src/voting/shard-requests.ts')
const inLinks = inFile('protocol/src/shards/linked-shards.ts')
const inOtherShards = inFile('protocol/src/recovery/other-shards.ts')

/** One for each rule of docs/protocol.md, "Shards". */
export const SHARD_FAULTS: Record<string, SeededFault> = {
  // Links
  'unsealed-link-counts': inFile('protocol/src/voting/evaluator.ts')(
    'progress',
    'versions.writersOf(SHARDS_KEY, id).length === 0 && ',
  ),
  'one-member-vouches-for-a-seal': inLinks('progress', '[current.quorums.oneCorrect - 1]', '[0]'),
  'followed-epochs-not-stored': inLinks(
    'span',
    'this.needs.storage.set(KEYS.followed(network, change.header.epoch), stored)',
  ),
  'followed-epochs-not-passed-on': inLinks('progress', '[archive.epochs, ...this.all.map(', '[...this.all.map('),
  'unlinked-shard-forgotten': inLinks(
    'progress',
    'if (known) known.link = link',
    'if (!link.isLinked) return void verifier.shards.delete(network)\nif (known) known.link = link',
  ),
  'impossible-faults-followed': inFile('core/src/ledger/epochs.ts')(
    'span',
    '!mayState(nextMembers.length, nextFaults)',
    'false',
  ),

  // Parts
  'part-under-a-local-id': inAttempt('atomicity', 'intents.every(({ intent }) => !intent.parts) && '),
  'part-under-another-span': inAttempt('atomicity', ' && shardsOf(network, intent).join() === shards.join()'),
  'part-under-another-epoch': inAttempt('span', 'span[own]?.epoch === epoch &&'),
  'part-under-another-time': inAttempt(
    'one-order',
    'id === attemptIdOf(idsHash, span, timeUs)',
    'id === attemptIdOf(idsHash, span, Number(id.slice(0, 16)))',
  ),
  'part-under-another-id': inAttempt(
    'atomicity',
    'id === attemptIdOf(idsHash, span, timeUs)',
    'Number(id.slice(0, 16)) === timeUs',
  ),
  'part-hash-leaves-out-calls': inIntent('atomicity', '${salt}${encode(callsCodec, calls)}', '${salt}'),
  'id-leaves-out-disclosure': inIntent(
    'atomicity',
    'deadlineUs, parts])',
    'deadlineUs, parts.map((part) => part.slice(0, 2))])',
  ),
  'member-asks-about-another-epoch': inFile('protocol/src/voting/admitter.ts')(
    'span',
    ' || !mayBeOf(id, verifier.network, peers.committee.epoch)',
  ),
  'shard-asks-about-another-epoch': inRequests('span', '!isOver && epoch === peers.committee.epoch', '!isOver'),
  'report-names-another-epoch': inFile('protocol/src/sealing/reports.ts')(
    'progress',
    ' && mayBeOf(id, this.needs.verifier.network, epoch)',
  ),
  'any-guests-share-a-bundle': inFile('protocol/src/client/bundler.ts')(
    'crash',
    '`${route} apart` : route',
    "'apart' : ''",
  ),

  // Voting
  'failed-part-commits': inFile('protocol/src/voting/execute.ts')(
    'atomicity',
    "linked && outcome.type !== 'returned'",
    'false',
  ),
  'built-in-call-in-a-part': inParts('span', '!mayGrant(null, calls)', 'false'),
  'unlinked-shard-joined': inParts('span', '!link?.isLinked', '!link'),
  'any-shard-may-be-home': inParts('span', 'at === 0 && !link.mayBeHome', 'false'),
  'unheard-home-counted-on': inLinks('progress', ' && (at > 0 || this.isSealing(shard, timeOf(attempt)))'),
  'any-epoch-of-the-span': inLinks('progress', 'shard?.epochs.current.epoch === epoch && shard.', 'shard?.'),
  'any-committee-in-the-span': inLinks('atomicity', ' && shard.epochs.current.hash === committee'),

  // Deciding
  'spanning-votes-not-strict': inVote('progress', ' || isSpanning(attempt)'),
  'home-commits-without-guests': inFile('core/src/quorum/tally.ts')('progress', 'guests.every(', '[].every('),
  'guest-roster-unchecked': inCertificate('atomicity', 'theirs.hash !== named || '),
  'guest-signatures-unchecked': inCertificate('forgery', '!areOnAttempt(attempt, quorum, theirs, theirVerifier) || '),
  'guest-quorum-uncounted': inCertificate('forgery', ' || !isWholeQuorum(quorum, theirs)'),
  'guest-quorum-with-dissent': inCertificate('span', 'leading!.votes.length === votes.length && '),
  'guest-quorum-of-any-length': inCertificate('span', ' && votesLength(votes) <= LIMITS.guestVotesLength'),
  'guest-quorum-by-followed-epochs': inCertificate(
    'progress',
    'new Committee(epoch, first.roster.members, first.roster.faults)',
    'verifier.shards.get(network)?.committeeOf(epoch) ?? new Committee(epoch, first.roster.members, first.roster.faults)',
  ),
  'home-keeps-no-guest-quorum': inCertificate(
    'progress',
    'needsGuests ? hasGuestsQuorums(certificate, committee, verifier)',
    'needsGuests ? true',
  ),
  'home-takes-an-abort-from-a-guest': inCertificate(
    'crash',
    'if (!isLogged(attempt, logged, committee, verifier)) return false',
    'if (!isLogged(attempt, logged, committee, verifier)) return !digest && foreign?.votes.length > 0',
  ),
  'home-waits-for-its-guests': inFile('protocol/src/recovery/finisher.ts')(
    'progress',
    '(votes.length >= live ? ABORT',
    '(votes.length >= live && !(others && tally.commit) ? ABORT',
  ),
  'guest-logs': inFile('protocol/src/recovery/decision-log.ts')('span', ' || !isHome(attempt, verifier.network)'),
  'guest-commits-without-its-quorum': inCertificate('forgery', 'isVotedFor && '),
  'acknowledgements-of-home-unchecked': inCertificate(
    'forgery',
    ' && isLogged(attempt, word, committee, home.verifier)',
  ),
  'acknowledgements-of-either-decision': inCertificate(
    'forgery',
    'isCommitted === (first.statement.digest !== null) && ',
  ),
  'abort-at-home-uncounted': inCertificate('forgery', ' && new Tally(theirs, committee).fast?.digest === null'),
  'abort-at-home-unchecked': inCertificate('forgery', '!isCommitted && isGenuine', '!isCommitted'),
  'abort-at-home-commits-a-guest': inCertificate('forgery', '!isCommitted && isGenuine', 'isGenuine'),

  // Finishing
  'guest-ignores-its-own-abort': inOtherShards('progress', 'if (own.fast) return aborted'),
  'one-word-ends-the-wait': inOtherShards('progress', 'word.length >= latest.quorums.oneCorrect', 'word.length > 0'),
  'one-word-is-a-certificate': inCertificate('forgery', 'word.length >= committee.quorums.oneCorrect &&'),
  'word-of-either-end': inCertificate('forgery', ' && statement.isCommitted === isCommitted'),
  'word-of-home-unchecked': inCertificate('forgery', 'areOnAttempt(attempt, word, committee, home.verifier)', 'true'),
  'word-of-a-retired-committee': inFile('protocol/src/voting/decisions.ts')(
    'forgery',
    ' || this.#restsOnRetiredKeys(certificate)',
  ),
  'word-before-the-seal': inRequests('atomicity', 'if (isOver && isAtHome)', 'if (isAtHome)'),
  'ended-epoch-not-answered-for': inRequests('progress', ' || epoch < peers.committee.epoch'),
  'closed-vote-takes-room': inRequests('progress', '!attempts.get(id) && timeOf(id) <= promises.closedUs', 'false'),
  'word-without-the-certificate': inRequests('progress', 'if (certificate) peers.send', 'if (false) peers.send'),
  'no-spanning-marker': inFile('protocol/src/storage/archive.ts')(
    'atomicity',
    'isSpanning(attempt) && isHome(attempt, this.verifier.network)',
    'false',
  ),
  'pruning-keeps-no-certificate': inFile('protocol/src/storage/pruning.ts')(
    'progress',
    'foreign && logged.length > 0',
    'false',
  ),

  // What crosses
  'every-part-shown': inFile('protocol/src/client/transaction-parts.ts')(
    'secrecy',
    'return all[at]!.isDisclosed',
    'return true',
  ),
  'reasons-in-spanning-votes': inFile('protocol/src/voting/votes.ts')(
    'secrecy',
    '!hasOnlookers(attempt)',
    'attempt.intents.length === 1',
  ),
  'spanning-digest-unsalted': inBundle('secrecy', 'isSalted = hasOnlookers(attempt)', 'isSalted = effects.length > 1'),
  'reasons-go-home': inVote('secrecy', "isForHome && type === 'rule'", 'isForHome'),
  'rules-go-to-guests': inVote('secrecy', "isForHome && type === 'rule'", "type === 'rule'"),
  'guests-shown-each-other': inCertificate(
    'secrecy',
    'logged.length > 0 ? [] :',
    'logged.length > 0 ? (foreign?.votes ?? []) :',
  ),

  // Reads
  'each-shard-read-at-its-own-time': inFile('protocol/src/client/snapshot-reads.ts')(
    'one-order',
    'let operation: Operation',
    'let operation: Operation\nif (client !== this.client) this.timeUs = undefined',
  ),
}
