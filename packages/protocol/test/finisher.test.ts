import { expect, test } from '@jest/globals'
import { hash, isCertificateValid } from '@psephos/core'
import { Finisher } from '../src/recovery/finisher.js'
import { leaderOf, turnOf } from '../src/recovery/leaders.js'
import {
  committee,
  DIGEST,
  genesis,
  keys,
  makeAttempt,
  makeVote,
  MEMBERS,
  nameOfKey,
  sign,
} from '../../core/test/cast.js'
import { createContext } from './harness/context.js'
import { parseParties, showParties } from './harness/names.js'

const { id: attempt } = makeAttempt({ atMs: 10 })
const RULE = { threshold: 1, parts: [['m1', 1]] }

/** `others` says how the members that are not prompt are answering. */
function createFinisher(others = {}) {
  const { clock, verifier } = createContext()
  const [sent, late, proofs, certificates] = [[], [], [], []]
  const host = {
    clock,
    verifier,
    send: (key, message) => sent.push({ to: nameOfKey(key), ...message }),
    responsivenessOf: (key) => others[nameOfKey(key)] ?? 'prompt',
    onLate: (key) => late.push(nameOfKey(key)),
    onEquivocation: (proof) => proofs.push(proof),
  }
  const done = (certificate) => certificates.push(certificate)
  const job = { attempt, committee, request: { type: 'finish' }, resendMs: 250, patienceMs: 50, done }
  const finisher = new Finisher(host, job)
  sent.length = 0
  return {
    ...{ finisher, clock, sent, late, proofs, certificates },
    vote(members, digest, options) {
      for (const member of parseParties(members)) finisher.addVote(makeVote(member, attempt, digest, options))
    },
    log(members, digest, { votes = [], ...fields } = {}) {
      const statement = { type: 'logged', attempt, digest, strict: false, view: 0, current: 0, ...fields }
      for (const member of parseParties(members)) finisher.addEntry({ entry: sign(member, statement), votes })
    },
    /** Who has been sent what, since the last call. */
    said() {
      const messages = sent.splice(0)
      const toWhom = (type) => showParties(messages.filter((message) => message.type === type).map(({ to }) => to))
      return Object.fromEntries(messages.map(({ type }) => [type, toWhom(type)]))
    },
  }
}

test.each([
  ['m1-m6', DIGEST],
  ['m1-m4', null],
])('the votes of %s are a certificate at once, after which it is silent', (members, digest) => {
  const { finisher, vote, log, clock, sent, certificates } = createFinisher()
  vote(members, digest)
  expect(certificates).toHaveLength(1)
  vote('m5-m6', digest)
  log('m1-m5', digest)
  finisher.remind(keys.m6)
  finisher.review()
  clock.advance(1000)
  expect([sent, certificates]).toMatchObject([[], [{ attempt, digest, logged: [] }]])
})

test('a rejection waits for the other members’ reasons', () => {
  const { vote, certificates } = createFinisher()
  vote('m1', null, { reason: 'policy' })
  vote('m2-m5', null)
  expect(certificates).toEqual([])
  vote('m6', null)
  expect(certificates[0].votes).toHaveLength(6)
})

test.each([
  [0, 50],
  [20, 70],
  [100, 100],
])('if the first votes took %i ms, a prompt member is waited for %i ms', (firstMs, waitMs) => {
  const { vote, clock, said, late } = createFinisher()
  clock.advance(firstMs)
  vote('m1-m5', DIGEST)
  clock.advance(waitMs - 1)
  expect(said()).toEqual({})
  clock.advance(1)
  expect([said(), late]).toEqual([{ log: 'm1-m6' }, ['m6']])
  vote('m6', null)
  expect(said()).toEqual({})
})

test.each([
  ['down', 'm1-m3', 'm4-m5', null],
  ['slow', 'm1-m4', 'm5', DIGEST],
  ['slow', 'm1-m2', 'm3-m5', null],
  ['slow', 'm1-m3', 'm4-m5', undefined],
])('a member that is %s is waited for only if it could turn the decision (%#)', (m6, commits, others, digest) => {
  const { vote, sent } = createFinisher({ m6 })
  const [first, ...rest] = parseParties(others)
  vote(first, hash('other effects'))
  for (const member of rest) vote(member, null)
  vote(commits, DIGEST)
  expect(sent[0]?.digest).toBe(digest)
})

test('no abort is logged on fewer than five votes, and only members’ votes count, each once', () => {
  const { vote, sent, proofs } = createFinisher({ m5: 'down', m6: 'down' })
  vote('m1-m2,m2,m7', DIGEST)
  vote('m3-m4', null)
  vote('m5', null, { epoch: 1 })
  expect([sent, proofs]).toEqual([[], []])
  vote('m4', DIGEST)
  expect(sent).toEqual([])
  expect(proofs).toMatchObject([{ first: { statement: { type: 'abort' } }, second: { statement: { type: 'commit' } } }])
})

test('it repeats what has gone unanswered, and from the second time asks voters too, as they may have sealed', () => {
  const { vote, log, clock, said } = createFinisher({ m6: 'down' })
  log('m1', DIGEST)
  vote('m1-m5', DIGEST)
  expect(said()).toEqual({ log: 'm2-m6' })
  log('m2-m4', DIGEST)
  clock.advance(250)
  expect(said()).toEqual({ finish: 'm6', log: 'm5-m6' })
  for (let round = 0; round < 2; round++) {
    clock.advance(499)
    expect(said()).toEqual({})
    clock.advance(1)
    expect(said()).toEqual({ finish: 'm1-m6', log: 'm5-m6' })
  }
})

test('five entries that diverge call for the fallback once the sixth has had its time', () => {
  const { log, clock, sent } = createFinisher()
  log('m1-m4', DIGEST)
  log('m5', null, { current: 1 })
  expect(sent).toEqual([])
  clock.advance(250)
  expect(sent.at(-1)).toMatchObject({ type: 'invoke', entries: [{ statement: { current: 1 } }] })
})

test.each([
  [
    { view: 0, current: 2 },
    { view: 0, current: 1 },
  ],
  [
    { view: 1, current: 1 },
    { view: 0, current: 1 },
  ],
])('a member’s entry %j is not replaced by its older %j', (newer, older) => {
  const { log, certificates } = createFinisher()
  log('m1', DIGEST, newer)
  log('m1', null, older)
  log('m2-m5', DIGEST, newer)
  expect(certificates).toMatchObject([{ digest: DIGEST }])
})

test('an entry counts only if a member signed it, with the votes that a strict commit needs and no others', () => {
  const { log, certificates } = createFinisher()
  const votes = parseParties('m1-m4').map((member) => makeVote(member, attempt, DIGEST, { rule: RULE }))
  log('m1-m4,m7', null)
  log('m5', null, { votes })
  log('m1-m5', DIGEST, { strict: true, votes: votes.slice(1) })
  expect(certificates).toEqual([])
  log('m1-m5', DIGEST, { strict: true, votes })
  expect(isCertificateValid(certificates[0], committee, createContext().verifier)).toBe(true)
})

test('in every window each member has a turn of its own, and they lead the views in that order', () => {
  const { members, timing } = genesis
  const firsts = MEMBERS.map((_, window) => {
    const { id } = makeAttempt({ atMs: 250 * window + 10 })
    const leaders = [1, 2, 3, 4, 5, 6, 7].map((view) => leaderOf(id, view, members, timing))
    expect(leaders.map((key) => turnOf(key, id, members, timing))).toEqual([0, 1, 2, 3, 4, 5, 0])
    return nameOfKey(leaders[0])
  })
  expect(firsts.sort()).toEqual(MEMBERS)
})
