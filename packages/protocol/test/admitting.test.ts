/** What a transcript cannot say: sizes, and attempts that are not as a driver would make them. */
import { expect, test } from '@jest/globals'
import { LIMITS } from '@psephos/core'
import { makeAttempt, sign } from '../../core/test/cast.js'
import { Host } from './harness/host.js'

function answerTo(attempt) {
  const host = new Host('m1')
  host.deliver('alice', { type: 'attempt', attempt })
  host.clock.advance(0)
  return host.happened.at(-1).message
}

const attemptOf = (...programs) => {
  const [first, ...more] = programs.map((program, at) => ({ program, nonce: `${at}` }))
  return makeAttempt({ atMs: 10, ...first, more }).contents.attempt
}
const withIntent = (attempt, fields) => ({
  ...attempt,
  intents: [{ intent: { ...attempt.intents[0].intent, ...fields }, byCaller: null }],
})
const plain = attemptOf('get x')
const furthestUs = plain.timeUs + LIMITS.deadlineMs * 1000

test.each([
  ['no calls', withIntent(plain, { calls: [] }), 'too-large'],
  ['too distant a deadline', withIntent(plain, { deadlineUs: furthestUs + 1 }), 'too-large'],
  ['a deadline that its id does not cover', withIntent(plain, { deadlineUs: furthestUs }), 'signature'],
  ['another’s signature', { ...plain, byDriver: sign('eve', plain.byDriver.statement) }, 'signature'],
])('an attempt with %s is refused', (_, attempt, why) => {
  expect(answerTo(attempt)).toMatchObject({ type: 'refused', why })
})

test('a bundle holds no more text than the arguments of one transaction may', () => {
  const padded = (length) => 'fail '.padEnd(length, 'x')
  const roomLeft = LIMITS.argumentsLength - 2 * 'crun'.length - 'fail'.length
  expect(answerTo(attemptOf(padded(LIMITS.argumentsLength))).type).toBe('vote')
  expect(answerTo(attemptOf(padded(roomLeft), 'fail')).type).toBe('vote')
  expect(answerTo(attemptOf(padded(roomLeft + 1), 'fail'))).toMatchObject({ why: 'too-large', named: [1] })
})

test('a bundle is split once it has enough effects', () => {
  const program = `put x ${'1'.repeat(LIMITS.bundleEffectsLength / 2)}, get x`
  expect(answerTo(attemptOf(program, 'get y')).vote.notes).toMatchObject([{ index: 1, reason: 'split' }])
})

test('a bundle is split once its rules come to half of what one may be', () => {
  const program = `require ${Array(150).fill('m'.repeat(60)).join(' ')}`
  expect(answerTo(attemptOf(...Array(5).fill(program))).vote.notes).toMatchObject([{ index: 4, reason: 'split' }])
})

test('an intent that is twice in a bundle is a duplicate the second time', () => {
  const { attempt, ids } = makeAttempt({ atMs: 10, program: 'get x', more: [{ program: 'get x' }] }).contents
  expect(answerTo(attempt).vote.notes).toMatchObject([{ index: 1, reason: 'duplicate', detail: ids[0] }])
})

test('once the notes of a vote have filled their room, the rest give only the reason', () => {
  const { notes } = answerTo(attemptOf(...Array(70).fill('x'.repeat(LIMITS.reasonLength)))).vote
  expect(notes).toHaveLength(70)
  expect([notes[0].detail.length, notes.at(-1)]).toMatchObject([
    LIMITS.reasonLength,
    { reason: 'invalid', detail: '', path: '' },
  ])
})

test.each([
  ['effects', `put x ${'1'.repeat(LIMITS.effectsLength / 8)}${', get x'.repeat(12)}`],
  ['a rule', `require ${'m'.repeat(LIMITS.ruleLength)}`],
])('%s too long to read back from the disk get an abort vote', (_, program) => {
  expect(answerTo(attemptOf(program)).vote.statement).toMatchObject({ reason: 'limit' })
})

test('at most 300 links wait for one vote', () => {
  const [host, attempt] = [new Host('m1'), attemptOf('puzzle')]
  for (let link = 0; link < 301; link++) host.deliver(`link ${link}`, { type: 'attempt', attempt })
  host.clock.advance(0)
  host.executor.answer()
  host.clock.advance(0)
  expect(host.happened.filter(({ message }) => message?.type === 'vote')).toHaveLength(300)
})

test('at most 128 votes are conditional at once', () => {
  const host = new Host('m1')
  host.clock.advance(200)
  for (let atMs = 1; atMs <= 130; atMs++) {
    const { attempt } = makeAttempt({ atMs, nonce: `${atMs}`, program: atMs > 1 ? 'get x' : 'put x 1' }).contents
    host.deliver('alice', { type: 'attempt', attempt })
  }
  host.clock.advance(0)
  expect(host.replica.status().counters.conditionalVotes).toBe(128)
})

test('a heartbeat says whether its sender is voting', () => {
  const host = new Host('m1')
  const isVoting = () => host.ask('m2', { type: 'greetMe' }, 'heartbeat').voting
  expect(isVoting()).toBe(true)
  host.replica.suspendVoting('SUSPENDED')
  expect(isVoting()).toBe(false)
})

test('an executor’s own error stops the replica, and a key that could not be read back gets an abort vote', () => {
  const answerWith = (change) => {
    const host = new Host('m1')
    const { execute } = host.executor
    host.executor.execute = (request, caller, state) => change(state) ?? execute(request, caller, state)
    return host.ask('alice', { type: 'attempt', attempt: plain }, 'vote').vote.statement.reason
  }
  const writing = (length) => (state) => state.put('c/open/'.padEnd(length, 'k'), '1')
  expect([LIMITS.keyLength, LIMITS.keyLength + 1].map((length) => answerWith(writing(length)))).toEqual([
    undefined,
    'limit',
  ])
  expect(() => answerWith(() => JSON.parse('['))).toThrow('JSON')
})
