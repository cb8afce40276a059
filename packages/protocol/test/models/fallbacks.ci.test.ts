import { expect, test } from '@jest/globals'
import { verdictOn } from './verdict.js'

test.each([
  ['locks', 3, 0, 2],
  ['locks', 4, 1, 3],
  ['locks', 5, 1, 2],
  ['locks', 7, 2, 1],
  ['a majority', 4, 0, 2],
  ['a majority', 6, 1, 2],
])('with %s, %i members and f = %i, no run to view %i has both certificates', (_, n, f, lastView) => {
  expect(verdictOn(n, f, lastView)).toBe('safe')
})

test.each([
  'a fast path at any size',
  'an abort is logged in view 0',
  'a locked replica prepares in view 1',
  'a view that was left is used',
  'locks are ignored',
  'too few prepares',
])('the model of locks fails if %s', (broken) => {
  expect(verdictOn(4, 1, 2, broken)).not.toBe('safe')
})

test.each([
  'an abort needs no votes',
  'a view that was left is used',
  'too few entries',
  'any abort in an election aborts',
])('the model of a majority fails if %s', (broken) => {
  expect(verdictOn(6, 1, broken.includes('left') ? 2 : 1, broken)).not.toBe('safe')
})

test.each([
  [3, 0],
  [4, 1],
  [5, 1],
])('a majority fails for %i members, which is why they have locks', (n, f) => {
  expect(verdictOn(n, f, 1, undefined, { hasLocks: false })).toBe('both certificates')
})
