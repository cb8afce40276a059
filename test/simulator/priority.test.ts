import { expect, test } from '@jest/globals'
import { DEFAULT_TIMING } from '@psephos/core'
import { Plotter } from './actors/plotter.js'
import { settleAndJudge } from './checks/verdict.js'
import { committeeOf } from './inspect.js'
import { runCall, startCluster } from './start.js'
import { ROWS } from './workload/program.js'

const [WANTED, STALLED] = [`${ROWS}wanted`, `${ROWS}stalled`]

/** Gives what stops it. */
function every(cluster, periodMs, action) {
  let isStopped = false
  const tick = () => isStopped || (action(), cluster.timeline.after(periodMs, tick))
  tick()
  return () => (isStopped = true)
}

test.each([500, 2000])('a reader that stamps its attempts all of %d ms ahead does not starve a writer', (aheadMs) => {
  const { cluster, alice } = startCluster({ timing: { ...DEFAULT_TIMING, aheadMs } })
  const plotter = Plotter.join(cluster)
  const committee = committeeOf(cluster.nodes[0])
  const stop = every(cluster, 100, () => {
    const timeUs = cluster.nowUs + (aheadMs - 2) * 1000
    plotter.attempt(plotter.intend([['get', WANTED]], timeUs), committee, timeUs, plotter.links)
  })
  cluster.run(1000)
  expect(runCall(cluster, alice, [['put', WANTED, 1]], 2 * aheadMs).result.type).toBe('committed')
  stop()
  settleAndJudge(cluster, 8000)
})

test("a node's call gets past a caller that keeps stalling what it reads, and reading what it writes", () => {
  const { cluster, alice, bob } = startCluster({ users: ['alice', 'bob'] })
  const plotter = Plotter.join(cluster)
  const committee = committeeOf(cluster.nodes[0])
  const rule = ['rule', { threshold: 1, parts: [['m1', 1]] }]
  const stall = (timeUs) =>
    plotter.attempt(plotter.intend([['mix', STALLED, 1], rule]), committee, timeUs, plotter.links)
  every(cluster, 40, () => [0, 300_000].forEach((agoUs) => stall(cluster.nowUs - agoUs)))
  every(cluster, 10, () => bob.query([['get', WANTED]], { timeoutMs: 1000 }))
  cluster.run(2000)
  const steps = [
    ['get', STALLED],
    ['put', WANTED, 1],
  ]
  const call = alice.transact(steps, { timeoutMs: 10_000, signer: cluster.nodes[0].key })
  cluster.demand(1500, () => (call.result ? undefined : 'the call has not ended'))
  expect(call.result.type).toBe('committed')
})
