import { expect, test } from '@jest/globals'
import { decodeEnvelope, encodeEnvelope } from '@psephos/core'
import { DIGEST, makeAttempt, makeEffects } from '../../core/test/cast.js'
import { versionOf } from '../src/state/entry.js'
import { segmentCodec } from '../src/storage/journal.js'
import { IDEMPOTENCY_PREFIX } from '../src/storage/layout.js'
import { adoptJournal, contextOf } from '../src/voting/adoption.js'
import { voteFor } from '../src/voting/votes.js'

/** The journal's entry for a commit vote on an attempt with these effects. */
function voted(atMs, fields = {}, nonce = `${atMs}`) {
  const { id, contents } = makeAttempt({ atMs, nonce })
  const prepared = { attempt: contents.attempt, effects: [makeEffects(fields)] }
  return { type: 'vote', attempt: id, vote: voteFor(prepared).vote, prepared }
}

/** Its entries for a commit that the replica had missed. */
function certified(atMs, fields, { nonce = undefined, sealed = [], committed = [] } = {}) {
  const { attempt, vote, prepared } = voted(atMs, fields, nonce)
  return [
    { type: 'overruled', attempt, certificate: { attempt, digest: vote.digest, votes: [], logged: [] }, prepared },
    { type: 'context', attempt, sealed, committed },
  ]
}

const adopt = (...entries) =>
  decodeEnvelope(segmentCodec, adoptJournal([['j/0', encodeEnvelope(segmentCodec, entries.flat())]])[0][1])
const fateOf = ({ attempt }, ...entries) => adopt(...entries).find((entry) => entry.attempt === attempt).vote.type

const writing = (operation, key = 'x') => ({
  writes: [
    ['other', 'put', '1'],
    [key, operation, '1'],
  ],
})
const [PUT, ADD, DELETE] = ['put', 'add', 'delete'].map((operation) => writing(operation))
const reading = (version) => ({
  reads: [
    ['unrelated', 'v'],
    ['x', version],
  ],
})
const scanning = (from, to) => ({
  ranges: [
    ['a', 'b', DIGEST],
    [from, to, DIGEST],
  ],
})
const versionAfter = ({ attempt, vote }) => versionOf(attempt, vote.digest)
const SEALED = {
  sealed: [
    ['unrelated', 'v'],
    ['x', 'sealed'],
  ],
}
const ABSENT = { sealed: [['x', '']] }

const [older, write] = [voted(5, PUT), voted(10, PUT)]
test.each([
  ['the sealed row', 'abort', reading('sealed')],
  ['no row', 'abort', reading('')],
  ['an older write', 'abort', reading(versionAfter(older))],
  ['that write', 'commit', reading(versionAfter(write))],
  ['a write that is not known here', 'commit', reading('unknown')],
  ['a range', 'commit', scanning('a', 'z')],
])('where a later certified attempt read %s, the vote on a write becomes %s', (_, fate, read) => {
  expect(fateOf(write, older, write, certified(20, read, SEALED))).toBe(fate)
})

test('that vote stands if it only adds, if another write lies between, or if it is known to have committed', () => {
  const [add, missed] = [voted(10, ADD), certified(20, reading('sealed'), SEALED)]
  expect(fateOf(add, add, missed)).toBe('commit')
  expect(fateOf(write, write, voted(15, DELETE), missed)).toBe('commit')
  expect(fateOf(write, write, certified(20, reading('sealed'), { ...SEALED, committed: [write.attempt] }))).toBe(
    'commit',
  )
  expect(fateOf(write, missed, write)).toBe('commit')
  const erase = voted(10, DELETE)
  expect(fateOf(erase, erase, certified(20, reading(''), SEALED))).toBe('commit')
})

test('it does not stand for a later write, or for a version that only the certified one read', () => {
  expect(fateOf(write, write, voted(30, PUT), certified(20, reading('sealed'), SEALED))).toBe('abort')
  expect(fateOf(write, write, certified(20, reading('unknown')).slice(0, 1))).toBe('abort')
})

test.each(
  [
    ['read the key', 'abort', reading('sealed'), PUT],
    ['scanned from it', 'abort', scanning('x', 'y'), PUT],
    ['scanned up to it', 'commit', scanning('w', 'x'), PUT],
    ['scanned past it', 'commit', scanning('y', 'z'), PUT],
    ['read it, and another write lies between', 'commit', reading('v'), PUT, SEALED, [voted(15, PUT), voted(16, ADD)]],
    ['read it, and only adds lie between', 'abort', reading('v'), PUT, SEALED, [voted(15, ADD)]],
    ['read a row that it deletes', 'abort', reading('sealed'), DELETE],
    ['found that row absent', 'commit', reading(''), DELETE],
    ['scanned where that row was absent', 'commit', scanning('x', 'y'), DELETE, ABSENT],
    ['scanned after that row was put', 'abort', scanning('x', 'y'), DELETE, ABSENT, [voted(6, PUT), voted(5, DELETE)]],
    [
      'scanned after that row was deleted',
      'commit',
      scanning('x', 'y'),
      DELETE,
      SEALED,
      [voted(5, PUT), voted(6, DELETE)],
    ],
  ].map(([name, fate, read, written, context = SEALED, others = []]) => [name, fate, read, written, context, others]),
)(
  'after an earlier certified write, the vote on an attempt that %s becomes %s',
  (_, fate, read, written, context, others) => {
    const reader = voted(20, read)
    expect(fateOf(reader, others, reader, certified(10, written, context))).toBe(fate)
  },
)

test('a vote does not stand beside a certified attempt of the same intent, or with the same idempotency key', () => {
  const once = (key) => writing('put', IDEMPOTENCY_PREFIX + key)
  const vote = voted(10, once('k'))
  const others = [certified(20, {}, { nonce: '10' }), certified(20, once('k')), certified(20, once('l'))]
  expect(others.map((other) => fateOf(vote, vote, other))).toEqual(['abort', 'abort', 'commit'])
})

test('a logged decision is kept only if it agrees with what the adopted journal votes', () => {
  const { attempt, vote } = write
  const logged = [vote.digest, null].map((digest) => {
    const entry = { type: 'logged', attempt, digest, strict: false, view: 0, current: 0 }
    return { type: 'logged', attempt, entry, votes: [] }
  })
  const kept = (...entries) => adopt(write, logged, ...entries).flatMap(({ entry }) => (entry ? [entry.digest] : []))
  expect(kept()).toEqual([vote.digest])
  expect(kept({ type: 'withdrawn', attempt })).toEqual([null])
  expect(kept(certified(20, reading('')))).toEqual([null])
})

test('the context of a commit holds the keys that it shares or deletes, and their committed writers', () => {
  const versions = {
    has: (key) => key === 'x',
    writersOf: () => [{ id: 'undecided' }, { id: 'decided', committed: true }],
    sealed: new Map([['x', { version: 'sealed' }]]),
  }
  expect(contextOf('id', [makeEffects({ ...reading(''), ...writing('delete', 'y') })], versions)).toMatchObject({
    sealed: [
      ['x', 'sealed'],
      ['y', ''],
    ],
    committed: ['decided'],
  })
})
