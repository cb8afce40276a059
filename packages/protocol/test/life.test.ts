import { expect, test } from '@jest/globals'
import * as life from '../src/voting/life.js'
import { AttemptRecord } from '../src/voting/record.js'
import { makeAttempt } from '../../core/test/cast.js'
import { makeExecuted } from './harness/context.js'

const { id, contents } = makeAttempt({ atMs: 10 })
const executed = makeExecuted(contents)
const installed = { contents, executed, writer: { id }, sinceUs: 7 }
const [commitVote, abortVote] = [{ vote: executed.vote }, { vote: { type: 'abort' }, notes: ['a note'] }]

const queued = life.queue(life.NAMED, contents, { id })
const conditional = life.prepareConditionally(queued, installed)
const UNDECIDED = [
  ['named', life.NAMED, undefined],
  ['queued', queued, undefined],
  ['conditional', conditional, undefined],
  ['prepared', life.prepare(queued, installed), commitVote],
  ['objected', life.object(queued, abortVote), abortVote],
]

function recordAt(stage) {
  return Object.assign(new AttemptRecord(id), { life: stage })
}

test.each(UNDECIDED)('an abort ends an attempt that is %s: its vote stays, and its writes go', (name, own, cast) => {
  expect(own.stage).toBe(name)
  const record = recordAt(life.decide(own, { digest: null }))
  expect(record).toMatchObject({ life: { stage: 'aborted' }, cast, writer: undefined, bundle: undefined })
})

test.each(UNDECIDED)('one that is %s stays so under a commit, until the certified effects are here', (_, own, cast) => {
  const certificate = { digest: executed.vote.digest }
  const certified = life.decide(own, certificate)
  expect(recordAt(certified)).toMatchObject({ life: { stage: 'certified' }, own, certificate, bundle: undefined })
  expect(recordAt(life.commit(certified, installed))).toMatchObject({
    cast,
    bundle: { attempt: contents.attempt, effects: executed.effects, certificate },
  })
})

test('a conditional vote becomes the plain one for the same digest, or leaves only the contents', () => {
  expect(life.prepare(conditional, conditional)).toEqual(life.prepare(queued, installed))
  expect(life.withdraw(conditional)).toEqual({ stage: 'named', contents })
})

test('a step from the wrong stage is an error', () => {
  expect(() => recordAt(conditional).at('named', 'queued')).toThrow(`${id} is conditional, not named or queued`)
})
