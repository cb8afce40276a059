import { expect, test } from '@jest/globals'
import { CONTRABAND } from './actors/smuggler.js'
import { EPISODES } from './clocks/episodes.js'
import { simulate } from './command.js'
import { STRATEGIES } from './sieges/strategies.js'
import { TRIALS } from './trials.js'

const PATHS = [
  ...['fast commit', 'slow commit', 'fast abort', 'slow abort', 'strict commit', 'failure committed', 'hold'],
  ...['recovery', 'fallback decided', 'fallback with a bad leader', 'drop', 'effects fetched', 'epoch change'],
  ...['conditional vote assured', 'conditional vote withdrawn', 'catch-up', 'catch-up from a liar'],
  ...['crash that lost a write', 'warning LOST_STATE', 'warning EQUIVOCATION', 'warning BACKPRESSURE'],
  ...['told rejected', 'told dropped', 'told of an earlier commit', 'query answered'],
  ...['epoch change that adds a member', 'epoch change that removes one', 'crash on withdrawn'],
  ...['simulate', 'snapshot', 'history', 'feed', 'status', 'seal'].map((topic) => `${topic} answered`),
  ...['subplot forgeries', 'subplot forging relay', 'subplot secrets', 'forgeries shown to auditors'],
  ...['forged seal shown to a replica', 'proposal for a view that was left', 'adoption'],
  ...['changed', 'removed', 'added', 'forged'].map((harm) => `damage noticed, ${harm}`),
  ...['jobs with a cheat', 'jobs: down', 'jobs: restarts', 'job done', 'job cancelled'],
  ...['damage repaired', 'replica lies about its state'],
  ...['bundle of several callers', 'bundle of mixed outcomes', 'bundle with a rule', 'dissent in a bundle'],
  ...['commit under a grant', 'commit signed by its caller', 'lying objection', 'verdict after a bundle was broken up'],
  ...['serializable', 'snapshot'].flatMap((level) => [
    `${level} transaction committed`,
    `${level} transaction refused`,
  ]),
  ...['snapshot committed over a changed read', 'snapshot read after its seal'],
  ...Object.keys(CONTRABAND).map((contraband) => `bundle with ${contraband}`),
  ...Object.keys(TRIALS).map((subject) => `trial: ${subject}`),
  ...Object.keys(STRATEGIES).map((name) => `siege: ${name}`),
  ...Object.keys(EPISODES).map((title) => `clocks: ${title}`),
]

test('the first seeds break no promise, and reach every path at every size', () => {
  const { failures, members, paths } = JSON.parse(simulate('--seeds', '1..320', '--json').stdout)
  expect(failures).toEqual([])
  expect(Object.keys(members)).toEqual(['6', '7', '11'])
  expect(PATHS.filter((path) => !paths[path])).toEqual([])
})

test('a failure names its seed, which replays to the same end with the same trace', () => {
  const fault = ['--fault', 'no-write-check']
  const found = simulate(...fault, '--failures', '1')
  const [verdict, seed] = /Seed (\d+) fails.*/.exec(found.stdout)
  const [first, second] = [1, 2].map(() => simulate(...fault, '--seed', seed).stdout.replace(/Seeds: .*/, ''))
  expect(found.status).toBe(1)
  expect(first).toContain(verdict)
  expect(first).toMatch(/m\d>\w+ +vote vote=m\d:commit\(attempt=[\d.]+#/)
  expect(second).toBe(first)
})

test('a lone call takes three messages with each replica, however many there are, and 64 calls at most twelve', () => {
  const measured = JSON.parse(simulate('--growth', '6,16', '--json').stdout)
  expect(measured).toMatchObject([6, 16].map((n) => ({ members: n, lone: { replica: { messages: 3, checks: n } } })))
  for (const { members, batched } of measured) {
    expect(64 * batched.replica.messages).toBeLessThanOrEqual(12)
    // The votes, and the driver's signature on the body that it sends ahead.
    expect(64 * batched.replica.checks).toBeLessThanOrEqual(members + 2)
  }
})
