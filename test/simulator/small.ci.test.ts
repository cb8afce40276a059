import { expect, test } from '@jest/globals'
import { SMALL_EPISODES } from './clocks/episodes.js'
import { simulate } from './command.js'
import { STRATEGIES } from './sieges/strategies.js'
import { SMALL_TRIALS } from './small-trials.js'

const PATHS = [
  ...['lock after view 0', 'lock from a leader', 'lock from a later leader', 'locks with a bad leader', 'twins'],
  ...['epoch change that raises f', 'replica promises', 'replica false-reports', 'strict commit', 'drop', 'adoption'],
  ...['silent', 'wiped', 'restored by hand'].map((ailment) => `with f = 0, a replica ${ailment}`),
  ...Object.keys(SMALL_TRIALS).map((subject) => `trial: ${subject}`),
  ...Object.keys(STRATEGIES).map((name) => `siege: ${name}`),
  ...Object.keys(SMALL_EPISODES).map((title) => `clocks: ${title}`),
]

const run = (sizes, seeds) => JSON.parse(simulate('--sizes', sizes, '--seeds', seeds, '--json').stdout)

test('with three to five members, the first seeds break no promise, and reach every path', () => {
  const { failures, members, paths } = run('small', '1..300')
  expect(failures).toEqual([])
  expect(Object.keys(members)).toEqual(['3', '4', '5'])
  expect(PATHS.filter((path) => !paths[path])).toEqual([])
})

test('nor do those with an f that was voted for', () => {
  expect(run('voted', '1..40')).toMatchObject({ failures: [], paths: { 'lock after view 0': expect.any(Number) } })
})

test('a sole member may seal a vote that it crashed before sending', () => {
  for (const seed of [1161, 1757]) expect(run('voted', `${seed}`).failures).toEqual([])
})

test('a sole member is shown a bundle with a rule that is not met', () => {
  expect(run('voted', '3815').failures).toEqual([])
})

test('a body reaches the members that it needs, though a grant in it ends or one was starting', () => {
  expect(run('voted', '6928').failures).toEqual([])
  for (const seed of [25_693, 36_506]) expect(run('small', `${seed}`).failures).toEqual([])
})

test("a simulation may miss a write that is sent after it, and stamped before its client's last commit", () => {
  expect(run('small', '42134').failures).toEqual([])
})

test('a disk that is put back while its peers restart too is not trusted', () => {
  for (const seed of [700, 1136, 1554, 1662]) expect(run('small', `${seed}`).failures).toEqual([])
})
