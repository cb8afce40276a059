import { expect, test } from '@jest/globals'
import { HIDDEN_KEY, LIMITS } from '@psephos/core'
import { Suspension } from '../src/state/suspension.js'
import { AttemptRecord } from '../src/voting/record.js'
import { Voter } from '../src/voting/voter.js'
import { DIGEST, makeAttempt, usOf } from '../../core/test/cast.js'
import { createContext, makeExecuted } from './harness/context.js'

const { id, contents } = makeAttempt({ atMs: 10 })
const executed = makeExecuted(contents, [['x', 'put', '1']])

/** A voter with one attempt queued, whose evaluation is `evaluation`. `did` lists what it asks of the other parts. */
function queueOne(evaluation, { closedUs = 0, assumed } = {}) {
  const [did, journal] = [[], []]
  const note = (what) => () => did.push(what)
  const voter = new Voter({
    ...createContext(),
    journal: { append: (entry) => journal.push(entry) && did.push('journal') },
    promises: { closedUs },
    versions: {},
    state: { mayRead: (_caller, key) => key !== 'secret' },
    attempts: {
      enter: (record, life) => (record.life = life),
      charge() {},
      install: () => ({ contents, executed, writer: { id } }),
      get: () => ({ executed: { vote: { digest: DIGEST } } }),
    },
    replies: { tellWaiting: note('tell') },
    conditionalVotes: { add: note('await'), voted() {} },
    evaluator: {
      evaluate(_, { made }) {
        if (assumed) made.set(assumed, 'x')
        return { executed, workspace: { leaveMarks: note('mark') }, ...evaluation }
      },
    },
    emit() {},
  })
  const record = new AttemptRecord(id)
  return { voter, record, did, journal, run: voter.queue(record, contents).run }
}

test('a commit vote marks its reads, and is in the journal with its effects before anyone is told', () => {
  const { run, did, journal } = queueOne({ type: 'commit' })
  run()
  expect(did).toEqual(['mark', 'journal', 'tell'])
  expect(journal).toMatchObject([{ vote: { digest: executed.vote.digest }, prepared: { effects: executed.effects } }])
})

test.each([
  [usOf(10) - 1, 'prepared'],
  [usOf(10), 'objected'],
])('with time closed, or marks forgotten, through %i it is %s', (throughUs, stage) => {
  const [closed, restarted] = [queueOne({ type: 'commit' }, { closedUs: throughUs }), queueOne({ type: 'commit' })]
  restarted.voter.forgottenMarksUs = throughUs
  for (const { run, record } of [closed, restarted]) {
    run()
    expect(record.life.stage).toBe(stage)
  }
})

test('an attempt gets one vote', () => {
  const { run, voter, record } = queueOne({ type: 'commit' })
  run()
  expect(() => voter.abortLate(record)).toThrow('is prepared')
})

test.each([
  ['conflict', 'x', 'x'],
  ['conflict', 'secret', HIDDEN_KEY],
  ['late', 'secret', HIDDEN_KEY],
  // This path is in the caller's own arguments.
  ['invalid', 'secret', 'secret'],
])('a vote of %s on %s names %s', (reason, path, named) => {
  const { run, record } = queueOne({ type: 'abort', objections: [{ reason, path }] })
  run()
  expect(record.cast.vote).toMatchObject({ reason, path: named })
})

test('a reason and a path are cut to what a vote can hold', () => {
  const long = 'x'.repeat(100_000)
  const { run, record } = queueOne({ type: 'abort', objections: [{ reason: 'invalid', detail: long, path: long }] })
  run()
  expect([record.cast.vote.detail.length, record.cast.vote.path.length]).toEqual([
    LIMITS.reasonLength,
    LIMITS.keyLength,
  ])
})

test('a commit that rests on an undecided writer is conditional, and is told only once confirmed', () => {
  const { run, voter, record, did, journal } = queueOne({ type: 'commit' }, { assumed: { id: 'writer' } })
  run()
  expect(journal).toMatchObject([{ type: 'conditional', conditions: [['writer', DIGEST]] }])
  expect(did.splice(0)).toEqual(['journal', 'await'])
  voter.confirm(record)
  expect(did).toEqual(['tell'])
})

test('a rejection that rests on one waits for it instead', () => {
  const { run, did } = queueOne({ type: 'abort', objections: [{ reason: 'policy' }] }, { assumed: { id: 'writer' } })
  expect(run).toThrow(Suspension)
  expect(did).toEqual([])
})
