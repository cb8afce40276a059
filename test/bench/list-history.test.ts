import { expect, test } from '@jest/globals'
import { checkHistory } from '../../bench/workloads/list-history.js'

const op = (id, appends, read = {}) => ({
  id,
  appends,
  reads: Object.keys(read).map(Number),
  seen: Object.values(read),
})

test('a serial history passes, in whatever order it was answered', () => {
  const history = [op(2, [], { 0: [1], 1: [] }), op(0, [0, 1], { 0: [1] }), op(1, [0], { 0: [], 1: [] })]
  expect(() => checkHistory(history, [[1, 0], [0]])).not.toThrow()
})

test.each([
  ['a lost append', [op(0, [0]), op(1, [0])], [[0]], 'lost 1'],
  ['a doubled append', [op(0, [0])], [[0, 0]], 'twice'],
  ['an append that was dropped and took effect', [op(0, [0])], [[0, 1]], 'not acknowledged'],
  ['a read of what never committed', [op(0, [0]), op(1, [], { 0: [7] })], [[0]], 'never held'],
  [
    'appends in two orders',
    [op(0, [0, 1]), op(1, [0, 1])],
    [
      [0, 1],
      [1, 0],
    ],
    'not serializable',
  ],
  ['a stale read before an append', [op(0, [0], { 0: [] }), op(1, [0], { 0: [] })], [[0, 1]], 'not serializable'],
  ['write skew', [op(0, [0], { 1: [] }), op(1, [1], { 0: [] })], [[0], [1]], 'not serializable'],
  ['a read of half a transaction', [op(0, [0, 1]), op(1, [], { 0: [0], 1: [] })], [[0], [0]], 'not serializable'],
  ['a read of its own later append', [op(0, [0], { 0: [0] })], [[0]], 'not serializable'],
  [
    'a long fork',
    [op(0, [0]), op(1, [1]), op(2, [], { 0: [0], 1: [] }), op(3, [], { 0: [], 1: [1] })],
    [[0], [1]],
    'not serializable',
  ],
])('%s is caught', (_, history, lists, message) => {
  expect(() => checkHistory(history, lists)).toThrow(message)
})
