import { expect, test } from '@jest/globals'
import { ABORT, Plotter } from './actors/plotter.js'
import { committeeOf } from './inspect.js'
import { startCluster } from './start.js'
import { ROWS } from './workload/program.js'

/** A client has half the replicas log each decision, for this many attempts in one window, and goes away. */
function costOfSealing(attempts) {
  const { cluster } = startCluster({ users: [] })
  const plotter = Plotter.join(cluster)
  cluster.run(200)
  const replicas = cluster.nodes.map(({ replica }) => replica)
  const plots = Array.from({ length: attempts }, (_, at) => {
    const intent = plotter.intend([
      ['put', ROWS + at, 1],
      ['oppose', ['m5', 'm6']],
    ])
    return plotter.attempt(intent, committeeOf(cluster.nodes[0]), cluster.nowUs + at, plotter.links)
  })
  cluster.run(10)
  for (const plot of plots) {
    plotter.log(plot, plotter.commitOf(plot), plotter.links.slice(0, 3))
    plotter.log(plot, ABORT, plotter.links.slice(3))
  }
  cluster.run(200)
  const cost = { frames: 0, bytes: 0, writes: 0, checks: -cluster.keys.checks }
  for (const { drive } of cluster.nodes) drive.onWrite = () => cost.writes++
  cluster.eavesdroppers.push((frame) => ((cost.frames += 1), (cost.bytes += frame.length)))
  const endUs = cluster.nowUs - 20_000
  cluster.demand(2000, () => (replicas.every((one) => one.status().sealedUs > endUs) ? undefined : 'it is not sealed'))
  const total = (name) => replicas.reduce((sum, one) => sum + one.status().counters[name], 0)
  expect([total('recoveries'), total('fallbacks')]).toEqual([attempts, 6 * attempts])
  return { ...cost, checks: cost.checks + cluster.keys.checks }
}

test("one member finishes all of a window's equivocations, in about as many frames as one takes", () => {
  const [one, many] = [1, 32].map(costOfSealing)
  expect(many.frames).toBeLessThan(1.2 * one.frames)
})
