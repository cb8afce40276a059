import { expect, test } from '@jest/globals'
import { regroup } from '../src/client/regrouping.js'
import { voteAgainst } from '../src/voting/votes.js'
import { committee, makeAttempt, sign } from '../../core/test/cast.js'

const { id, contents } = makeAttempt({ atMs: 10, more: ['1', '2', '3'].map((nonce) => ({ nonce })) })

/** Gives the indices that travel together next. `objections` has, by member, a reason for each index that it names. */
function groupsAfter(objections) {
  const votes = Object.entries(objections).map(([member, reasons]) => {
    const named = Object.entries(reasons).map(([index, reason]) => ({ index: Number(index), reason }))
    const { vote, notes } = voteAgainst(id, contents.attempt, named)
    return { ...sign(member, vote), notes }
  })
  const groups = new Map()
  regroup(id, 4, votes, committee).next.forEach(({ company }, index) => {
    const tag = company.tag ?? index
    groups.set(tag, [...(groups.get(tag) ?? []), index])
  })
  return [...groups.values()]
}

test('an intent that f+1 members object to goes on alone', () => {
  expect(groupsAfter({ m1: { 1: 'policy' }, m2: { 1: 'policy' } })).toEqual([[0, 2, 3], [1]])
})

test('intents that conflict go on together, apart from the rest', () => {
  const conflicts = { 1: 'conflict', 3: 'conflict' }
  expect(groupsAfter({ m1: conflicts, m2: conflicts })).toEqual([
    [0, 2],
    [1, 3],
  ])
})

test('one member parts no intent from the rest while others explain the abort', () => {
  const objections = { m1: { 1: 'policy' }, m2: { 1: 'policy' }, m3: { 0: 'policy', 2: 'conflict' } }
  expect(groupsAfter(objections)).toEqual([[0, 2, 3], [1]])
})

test('a bundle is split where f+1 members find it full, however many places one of them names', () => {
  const liar = { 0: 'split', 1: 'split', 2: 'split', 3: 'split' }
  expect(groupsAfter({ m1: { 1: 'policy' }, m2: { 1: 'policy' }, m3: liar })).toEqual([[0, 2, 3], [1]])
  expect(groupsAfter({ m1: { 3: 'split' }, m3: liar })).toEqual([[0, 1, 2], [3]])
})
