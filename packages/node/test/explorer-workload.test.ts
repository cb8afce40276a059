import { afterEach, expect, jest, test } from '@jest/globals'
import { EXPLORER_LIMITS } from '../src/explorer/limits.js'
import { Workload } from '../src/explorer/workload.js'

const [eve, bob, auditor] = [['eve'], ['bob'], ['ann', 'auditor']].map(([id, ...roles]) => ({ id, roles }))
afterEach(() => jest.restoreAllMocks())

test('a user who keeps the node busy is refused for a while, and no one else is', () => {
  const clock = jest.spyOn(performance, 'now').mockReturnValue(0)
  const workload = new Workload()
  const end = workload.begin(eve)
  clock.mockReturnValue(EXPLORER_LIMITS.userBurstMs)
  end()
  expect([eve, bob, auditor].map((reader) => Boolean(workload.begin(reader)))).toEqual([false, true, true])
  clock.mockReturnValue(EXPLORER_LIMITS.userBurstMs + 1000)
  expect(workload.begin(eve)).toBeDefined()
})

test('users cannot take every place from overseers', () => {
  const workload = new Workload()
  const begun = Array.from({ length: EXPLORER_LIMITS.requestsAtOnce }, () => workload.begin(eve))
  expect(begun.filter(Boolean)).toHaveLength(EXPLORER_LIMITS.requestsAtOnce / 2)
  expect(workload.begin(auditor)).toBeDefined()
})

test("one user's many requests at once do not use up the time of all", () => {
  const clock = jest.spyOn(performance, 'now').mockReturnValue(0)
  const workload = new Workload()
  const ends = Array.from({ length: EXPLORER_LIMITS.requestsAtOnce / 2 }, () => workload.begin(eve))
  clock.mockReturnValue(EXPLORER_LIMITS.userBurstMs)
  for (const end of ends) end()
  expect([eve, bob].map((reader) => Boolean(workload.begin(reader)))).toEqual([false, true])
})
