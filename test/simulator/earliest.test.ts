import { expect, test } from '@jest/globals'
import { DEFAULT_TIMING } from '@psephos/core'
import { Plotter } from './actors/plotter.js'
import { committeeOf } from './inspect.js'
import { startCluster } from './start.js'
import { ROWS } from './workload/program.js'

test('an intent commits once, whatever earliest time it names', () => {
  const { cluster } = startCluster({ users: [] })
  const plotter = Plotter.join(cluster)
  cluster.run(20)
  const committee = committeeOf(cluster.nodes[0])
  const votesOn = (intent) => {
    const plot = plotter.attempt(intent, committee, cluster.nowUs, plotter.links)
    cluster.run(20)
    return [...plot.votes.values()].map(({ statement }) => statement.reason ?? statement.type)
  }
  const intendFrom = (earliestUs) => ({ ...plotter.intend([['put', `${ROWS}a`, 1]], cluster.nowUs + 60e6), earliestUs })

  // Were this one sealed, its marker would lie below the time from which replicas look for it.
  expect(votesOn(intendFrom(cluster.nowUs + 1))).toEqual([])

  // The latest that it can name is the end of the very window that is sealed with it.
  cluster.run((DEFAULT_TIMING.windowMs * 1000 - (cluster.nowUs % (DEFAULT_TIMING.windowMs * 1000))) / 1000)
  const intent = intendFrom(cluster.nowUs)
  expect(votesOn(intent)).toEqual(Array(6).fill('commit'))
  cluster.demand(5000, () => cluster.nodes.find(({ replica }) => replica.status().height < 1)?.member.name)
  cluster.run(5)
  expect(cluster.chain.headers[0].throughUs).toBe(intent.earliestUs)
  expect(votesOn(intent)).toEqual(Array(6).fill('duplicate'))
})
