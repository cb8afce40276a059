import { expect, test } from '@jest/globals'
import { EXPLORER_LIMITS } from '../src/explorer/limits.js'
import { merge } from '../src/explorer/pages/trace.js'

const attempt = (timeUs) => ({ attempts: [{ timeUs }], omitted: 0, state: 'pending' })

test('of many attempts the first is kept, and each of the rest is kept or counted once', () => {
  const times = Array.from({ length: 50 }, (_, at) => at + 1)
  const trace = times.map(attempt).reduce(merge)
  const kept = [1, ...times.slice(1 - EXPLORER_LIMITS.attemptsShown)]
  for (const again of [1, 7, 50]) {
    const { attempts, omitted } = merge(attempt(again), trace)
    expect([attempts.map(({ timeUs }) => timeUs), omitted]).toEqual([kept, 50 - kept.length])
  }
})
