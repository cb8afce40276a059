/** Ids and certificates of attempts that span shards. */
import { describe, expect, test } from '@jest/globals'
import {
  attemptIdCodec,
  attemptIdOf,
  Batch,
  certificateCodec,
  certificateFor,
  Committee,
  decodeEnvelope,
  encodeEnvelope,
  faultsOf,
  hash,
  hashHex,
  hashIntent,
  hashPart,
  isCertificateValid,
  isIdOf,
  isJustified,
  keyOf,
  keyPairFromSeed,
  partSaltOf,
  spanOf,
  Verifier,
  voteAbroad,
} from '../src/index.js'

// Both shards have the same keys, so that only the network tells their signatures apart.
const pairs = [1, 2, 3, 4].map((seed) => keyPairFromSeed(new Uint8Array(32).fill(seed)))
const members = pairs.map((pair, at) => ({ name: `m${at}`, key: keyOf(pair), addresses: [] }))
const committee = new Committee(0, members, faultsOf(4))
const [HOME, GUEST, THIRD] = ['home', 'guest', 'third'].map(hashHex)
const span = [HOME, GUEST].map((network) => ({ network, epoch: 0, committee: committee.hash }))
const attempt = attemptIdOf(hashHex('transaction'), span, 1000)

function verifierOf(network, ...known) {
  const verifier = new Verifier(network)
  for (const other of known) {
    const committeeOf = (epoch) => (epoch === 0 ? committee : undefined)
    verifier.shards.set(other, { verifier: verifier.forShard(other), current: committee, committeeOf })
  }
  return verifier
}

function signedBy(count, network, statement) {
  return pairs.slice(0, count).map((pair) => {
    const batch = new Batch(network, keyOf(pair), 0)
    const signed = batch.add({ attempt, ...statement })
    batch.finish(pair.sign(batch.close()))
    return signed
  })
}

const commits = (count, network) => signedBy(count, network, { type: 'commit', digest: hash(network), rule: null })
const aborts = (count, network) => signedBy(count, network, { type: 'abort', reason: 'late', detail: '', path: '' })
const logs = (count, network, digest) =>
  signedBy(count, network, { type: 'logged', digest, strict: digest !== null, view: 0, current: 0 })
const abroad = (votes, network, roster = committee.roster) =>
  votes.map((vote, at) => ({ ...voteAbroad(vote, network, true), roster: at === 0 ? roster : undefined }))
const sent = (certificate) => decodeEnvelope(certificateCodec, encodeEnvelope(certificateCodec, certificate))

const atHome = {
  attempt,
  digest: hash(HOME),
  votes: commits(3, HOME),
  logged: logs(3, HOME, hash(HOME)),
  foreign: { votes: abroad(commits(3, GUEST), GUEST), word: [] },
}
const inGuest = certificateFor(GUEST, atHome)
const holdsAtHome = (certificate) => isCertificateValid(sent(certificate), committee, verifierOf(HOME, GUEST))
const holdsInGuest = (certificate) => isCertificateValid(sent(certificate), committee, verifierOf(GUEST, HOME))

describe('ids', () => {
  const common = { caller: keyOf(pairs[0]), idempotency: null, earliestUs: 0, deadlineUs: 2000 }
  const [pay, claim] = ['pay', 'claim'].map((method) => ({
    driver: hashHex(method),
    nonce: method,
    calls: [{ contract: 'c', method, args: '{}' }],
  }))
  const shown = (calls) => ({ type: 'shown', shard: HOME, salt: partSaltOf(pay), calls })
  const hidden = { type: 'hidden', shard: GUEST, hash: hashPart(partSaltOf(claim), claim.calls) }
  const home = { ...common, ...pay, parts: [{ type: 'own', isDisclosed: true }, hidden] }
  const guestWith = (first) => ({ ...common, ...claim, parts: [first, { type: 'own', isDisclosed: false }] })
  const guest = guestWith(shown(pay.calls))
  const id = hashIntent(HOME, home)

  test('each shard works out the same id from what it is shown', () => {
    expect(hashIntent(GUEST, guest)).toBe(id)
    expect(spanOf(attemptIdCodec.read(attempt))).toEqual(span)
  })

  test('a disclosed part cannot be altered or hidden, nor a part taken to another shard', () => {
    expect(hashIntent(GUEST, guestWith(shown(claim.calls)))).not.toBe(id)
    expect(
      hashIntent(GUEST, guestWith({ type: 'hidden', shard: HOME, hash: hashPart(partSaltOf(pay), pay.calls) })),
    ).not.toBe(id)
    expect(hashIntent(THIRD, guest)).not.toBe(id)
  })

  test.each([
    ['its own span', span, true],
    ['no span', 0, false],
    ['another home', span.toReversed(), false],
    ['another guest', [span[0], { ...span[1], network: THIRD }], false],
    ['another epoch of this shard', [{ ...span[0], epoch: 1 }, span[1]], false],
  ])('an attempt of a part under %s', (_, where, holds) => {
    const contents = { intents: [{ intent: home }], epoch: 0, timeUs: 1000 }
    expect(isIdOf(attemptIdOf(id, where, 1000), HOME, contents, id)).toBe(holds)
  })
})

describe('at home', () => {
  const justifies = (votes) =>
    isJustified(attempt, { digest: hash(HOME), strict: true }, votes, committee, verifierOf(HOME, GUEST))

  test("a commit is logged only with the guest's own commit quorum", () => {
    const own = commits(3, HOME)
    expect(justifies([...own, ...abroad(commits(3, GUEST), GUEST)])).toBe(true)
    expect(justifies(commits(4, HOME))).toBe(false)
    expect(justifies([...own, ...abroad(commits(2, GUEST), GUEST)])).toBe(false)
    expect(justifies([...own, ...abroad(own, GUEST)])).toBe(false)
  })

  test('a quorum is judged by the committee that the id names, whatever is known of that shard', () => {
    expect(isCertificateValid(sent(atHome), committee, verifierOf(HOME))).toBe(true)
    const alone = new Committee(0, members.slice(0, 1)).roster
    expect(justifies([...commits(3, HOME), ...abroad(commits(1, GUEST), GUEST, alone)])).toBe(false)
  })

  test("its certificate carries that quorum, and a guest's fast abort is none", () => {
    expect(holdsAtHome(atHome)).toBe(true)
    expect(holdsAtHome({ ...atHome, foreign: undefined })).toBe(false)
    expect(holdsAtHome(inGuest)).toBe(false)
    const foreign = { votes: abroad(aborts(4, GUEST), GUEST), word: [] }
    expect(holdsAtHome({ attempt, digest: null, votes: [], logged: [], foreign })).toBe(false)
  })
})

describe('in a guest', () => {
  const ended = (count, isCommitted) => ({ votes: [], word: signedBy(count, HOME, { type: 'ended', isCommitted }) })
  const aborted = { attempt, digest: null, votes: [], logged: [] }

  test("a commit needs its own quorum, and home's acknowledgements or f+1 words", () => {
    expect(holdsInGuest(inGuest)).toBe(true)
    expect(holdsInGuest({ ...inGuest, foreign: ended(2, true) })).toBe(true)
    expect(holdsInGuest({ ...inGuest, foreign: ended(1, true) })).toBe(false)
    expect(holdsInGuest({ ...inGuest, foreign: ended(2, false) })).toBe(false)
    expect(holdsInGuest({ ...inGuest, foreign: { votes: [], word: logs(3, HOME, null) } })).toBe(false)
    expect(holdsInGuest({ ...inGuest, votes: commits(2, GUEST) })).toBe(false)
    expect(holdsInGuest({ ...inGuest, votes: commits(4, GUEST), foreign: undefined })).toBe(false)
    expect(holdsInGuest({ ...inGuest, logged: logs(3, GUEST, hash(GUEST)), foreign: undefined })).toBe(false)
  })

  test("an abort needs home's word, or a fast abort in either", () => {
    expect(holdsInGuest({ ...aborted, votes: aborts(3, GUEST) })).toBe(true)
    expect(holdsInGuest(certificateFor(GUEST, { ...aborted, votes: aborts(3, HOME) }))).toBe(true)
    expect(holdsInGuest(certificateFor(GUEST, { ...aborted, logged: logs(3, HOME, null) }))).toBe(true)
    expect(holdsInGuest({ ...aborted, foreign: ended(2, false) })).toBe(true)
    expect(holdsInGuest(certificateFor(GUEST, { ...aborted, votes: aborts(2, HOME) }))).toBe(false)
    expect(holdsInGuest({ ...aborted, logged: logs(3, GUEST, null) })).toBe(false)
  })

  test('where home is not known, only a sealed block vouches for its word', () => {
    expect(isCertificateValid(inGuest, committee, verifierOf(GUEST))).toBe(false)
    expect(isCertificateValid(inGuest, committee, verifierOf(GUEST), undefined, true)).toBe(true)
  })
})
