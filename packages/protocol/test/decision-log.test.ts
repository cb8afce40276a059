import { expect, test } from '@jest/globals'
import { hash } from '@psephos/core'
import { DecisionLog } from '../src/recovery/decision-log.js'
import { DIGEST, makeAttempt, makeVote, MEMBERS, sign, usOf } from '../../core/test/cast.js'
import { createContext, linkTo } from './harness/context.js'

const { id: attempt, contents } = makeAttempt({ atMs: 10 })
const votes = MEMBERS.map((member, at) => makeVote(member, attempt, at < 4 ? DIGEST : null))
const COMMIT = { attempt, digest: DIGEST, strict: false, votes, byDriver: null }

function createLog({ nowMs = 260, maySign = true, hasRoom = true } = {}) {
  const context = createContext()
  const [journal, record] = [[], { contents }]
  const log = new DecisionLog({
    ...context,
    journal: { append: (entry) => journal.push(entry) },
    promises: { closedUs: 0 },
    time: { nowUs: () => usOf(nowMs) },
    floods: { excuse() {} },
    readiness: { maySign },
    attempts: { isSealed: () => false, get: () => record, ensureFor: () => hasRoom && record },
    equivocations: { compare() {} },
    replies: { maySee: () => true },
  })
  return { log, journal, sent: context.sent }
}

const entryOf = (member, digest, current) =>
  sign(member, { type: 'logged', attempt, digest, strict: false, view: 0, current })

test.each([
  ['its driver', 'alice', { attempt, digest: DIGEST }, 1],
  ['another user', 'bob', { attempt, digest: DIGEST }, 0],
  ['its driver, for the other decision', 'alice', { attempt, digest: null }, 0],
  ['its driver, for another attempt', 'alice', { attempt: makeAttempt({ atMs: 11 }).id, digest: DIGEST }, 0],
])('before the takeover, a request signed by %s', (_, signer, statement, logged) => {
  const { log, journal } = createLog({ nowMs: 259 })
  log.log(linkTo('alice'), { ...COMMIT, byDriver: sign(signer, { type: 'decide', ...statement }) })
  expect(journal).toHaveLength(logged)
})

test.each([{ maySign: false }, { hasRoom: false }])('with %j nothing is logged or said', (state) => {
  const { log, journal, sent } = createLog(state)
  log.log(linkTo('m2'), COMMIT)
  const entries = MEMBERS.map((member) => entryOf(member, null, 1))
  log.propose(linkTo('m2'), { attempt, view: 1, entries, votes: [] })
  expect([journal, sent]).toEqual([[], []])
})

test.each([
  [[DIGEST, DIGEST, DIGEST, null, null], DIGEST],
  [[DIGEST, DIGEST, DIGEST, null, null, null], null],
  [[DIGEST, DIGEST, hash('other effects'), null, null], null],
])('an election needs a strict majority for one commit (%#)', (digests, decided) => {
  const { log, journal } = createLog()
  const entries = digests.map((digest, at) => entryOf(MEMBERS[at], digest, 1))
  log.propose(linkTo('m2'), { attempt, view: 1, entries, votes: [] })
  expect(journal).toMatchObject([{ entry: { digest: decided, view: 1, current: 1 } }])
})

test('one member cannot make up an election', () => {
  const { log, journal } = createLog()
  log.propose(linkTo('m2'), { attempt, view: 1, entries: MEMBERS.map(() => entryOf('m2', null, 1)), votes: [] })
  expect(journal).toEqual([])
})

test('what it logged comes back from the journal, and goes with the seal', () => {
  const [before, { log }] = [createLog(), createLog()]
  before.log.log(linkTo('m2'), COMMIT)
  log.restore(before.journal)
  log.forget(usOf(10) - 1)
  expect(log.loggedOf(attempt).statement).toEqual(before.sent[0].logged.entry.statement)
  log.forget(usOf(10))
  expect(log.loggedOf(attempt)).toBeUndefined()
})

test('the views that it is shown count in whatever order they come', () => {
  const { log, journal } = createLog()
  log.log(linkTo('m2'), COMMIT)
  log.invoke(linkTo('m2'), { attempt, entries: [3, 1, 9, 2].map((view, at) => entryOf(MEMBERS[at], null, view)) })
  expect(journal.at(-1).entry.current).toBe(3)
})

test.each([
  ['from their signers', {}, (member) => member, 1],
  ['passed on by others', {}, (member) => MEMBERS[(MEMBERS.indexOf(member) + 1) % 6], 0],
  ['with no room left', { hasRoom: false }, (member) => member, 0],
])('a leader that is sent five entries %s', (_, state, senderOf, proposals) => {
  const { log, sent } = createLog(state)
  for (const member of MEMBERS.slice(1))
    log.elect(linkTo(senderOf(member)), { logged: { entry: entryOf(member, null, 6), votes: [] } })
  expect(sent).toHaveLength(proposals)
})

test('at most 300 who invoked the fallback are told its result', () => {
  const { log, sent } = createLog()
  log.log(linkTo('m2'), COMMIT)
  for (let count = 0; count < 301; count++) log.invoke(linkTo('bob'), { attempt, entries: [] })
  sent.length = 0
  log.propose(linkTo('m2'), { attempt, view: 1, entries: MEMBERS.map((member) => entryOf(member, null, 1)), votes: [] })
  expect(sent).toHaveLength(300)
})
