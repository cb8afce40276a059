import { beforeAll, expect, test } from '@jest/globals'
import { loadOverloads } from '../bundle.js'

// Every time here is the simulator's own, and the same on any machine.
let scenes
beforeAll(async () => (scenes = await loadOverloads()))

test('4,500 calls started at once all commit, though they take most of their timeout', () => {
  expect(scenes.startAtOnce({ drivers: 1, each: 4500, costUs: 5500 }).counts).toEqual({ committed: 4500 })
})

test('a driver that is far from the members is not taken for one on a slow uplink', () => {
  const { counts, tookMs } = scenes.startAtOnce({ drivers: 1, each: 4500, costUs: 50, distanceMs: 150 })
  expect(counts).toEqual({ committed: 4500 })
  expect(tookMs).toBeLessThan(4000)
})

test('three drivers at different distances each commit 1,000 calls on four keys, and none waits long', () => {
  const { counts, longestGapMs } = scenes.startAtOnce({ drivers: 3, each: 1000, costUs: 1000, hotKeys: 4, lagMs: 15 })
  expect(counts).toEqual({ committed: 3000 })
  expect(longestGapMs).toBeLessThan(2000)
})

test.each([1, 64])('ten times the load from %i drivers keeps the members busy, and the rest is refused', (drivers) => {
  const offered = { drivers, costUs: 4000, load: 10, seconds: 16, timeoutMs: 5000 }
  const { share, fewest, counts, mostWaiting, medianRefusalMs } = scenes.offerLoad(offered)
  expect(share).toBeGreaterThan(0.8)
  expect(fewest).toBeGreaterThan(0)
  expect(counts.backlogged).toBeGreaterThan(8 * counts.committed)
  expect(medianRefusalMs).toBeLessThan(100)
  // No more than start within one timeout, however long the load lasts.
  expect(mostWaiting).toBeLessThan(12_600)
})
