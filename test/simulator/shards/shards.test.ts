import { expect, test } from '@jest/globals'
import { DEFAULT_TIMING, faultsOf } from '@psephos/core'
import { ROWS } from '../workload/program.js'
import { CALM } from '../world/network.js'
import { Consortium } from './consortium.js'

const ROUND_TRIP_US = 20_000

test.each([[[6, 6]], [[4, 3, 6]]])('a commit in shards of %j members takes two round trips, and under 2.3', (sizes) => {
  const committees = sizes.map((members) => ({ members, faults: faultsOf(members) }))
  const consortium = new Consortium({ seed: 1, timing: DEFAULT_TIMING, committees })
  const { shards, first, world } = consortium
  consortium.start(['alice'])
  consortium.linkBack()
  consortium.awaitLinks()
  world.network.weather = { ...CALM, latencyUs: 100 }
  for (const host of shards.flatMap(({ hosts }) => hosts)) host.lagUs = ROUND_TRIP_US / 2 - 100

  for (const order of [shards, shards.toReversed()]) {
    const startedUs = first.nowUs
    const parts = order.map((shard) => ({ shard, steps: [['mix', `${ROWS}${startedUs}`, 1]] }))
    const call = consortium.applications[0].transact(parts, { timeoutMs: 1000 })
    while (!call.result) first.run(0.1)
    const roundTrips = (first.nowUs - startedUs) / ROUND_TRIP_US
    expect(call.result.type).toBe('committed')
    expect(roundTrips).toBeGreaterThanOrEqual(2)
    expect(roundTrips).toBeLessThan(2.3)
  }
})
