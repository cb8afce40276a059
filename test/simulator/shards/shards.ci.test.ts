import { expect, test } from '@jest/globals'
import { simulate } from '../command.js'
import { ENDINGS, TRICKS } from './double-dealer.js'
import { LIES } from './envoy.js'
import { LOADS, workUnder } from './growth.js'
import { SHARD_TRIALS } from './trials.js'

const PATHS = [
  ...[2, 3, 4].map((count) => `commit in ${count} shards`),
  ...['spanning bundle committed', 'spanning commit under a rule', 'spanning commit after an epoch change'],
  ...['failed', 'rejected', 'dropped', 'mismatch', 'unlinked'].map((result) => `spanning call told ${result}`),
  ...['commit under a grant', 'told of an earlier commit', 'snapshot of several shards', 'spanning abort'],
  ...['fault shard cut off', 'fault driver crash', 'crash that lost a write', 'a whole guest faulty'],
  ...['linking under load', 'unlinking under load', "commit on home's word after its seal"],
  ...Object.keys(TRICKS).map((trick) => `dealer offers ${trick}`),
  ...Object.keys(ENDINGS).map((ending) => `dealer ${ending}`),
  ...Object.keys(LIES).map((lie) => `envoy ${lie}`),
  ...Object.keys(SHARD_TRIALS).map((subject) => `trial: ${subject}`),
]

const run = (seeds) => JSON.parse(simulate('--sizes', 'shards', '--seeds', seeds, '--json').stdout)

test('with two to four shards, the first seeds break no promise, and reach every path', () => {
  const { failures, paths } = run('1..250')
  expect(failures).toEqual([])
  expect(PATHS.filter((path) => !paths[path])).toEqual([])
})

test.each([
  ['an attempt just after an unlink and a new link', '10057'],
  ['a faulty guest that is shown its own forgery', '11625'],
])('%s', (_, seed) => {
  expect(run(seed)).toMatchObject({ seeds: 1, failures: [] })
})

test('with a tenth of lone calls spanning, a replica handles under a quarter more messages', () => {
  const [one, two] = [1, 2].map((shards) => workUnder(LOADS.lone, shards))
  expect(two.messages / one.messages).toBeGreaterThan(1)
  expect(two.messages / one.messages).toBeLessThan(1.25)
})
