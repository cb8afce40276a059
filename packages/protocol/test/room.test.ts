/** How the parties' shares bear on each other. capacities.test.ts has the size of each. */
import { expect, test } from '@jest/globals'
import { Room } from '../src/admission/room.js'
import { keys } from '../../core/test/cast.js'
import { createContext } from './harness/context.js'

const createRoom = () => new Room({ ...createContext(), capacity: { unsealedAttempts: 160, unsealedLength: 1600 } })

/** How many attempts are let in, up to 1,000. */
function fill(usageOf) {
  let count = 0
  for (let usage; count < 1000 && (usage = usageOf()); count++) usage.add(1, 0)
  return count
}

test('a member may forward half as much as callers bring, and nothing once they have filled half', () => {
  const room = createRoom()
  expect(fill(() => room.forForwarded(keys.m2))).toBe(80)
  room.callers.add(79, 0)
  expect(room.forForwarded(keys.m3)).toBeDefined()
  room.callers.add(1, 0)
  expect(room.forForwarded(keys.m3)).toBeUndefined()
})

test('what is only named counts against its sender: each member alone, all clients together, and never callers', () => {
  const room = createRoom()
  const named = ['m2', 'm3', 'alice', 'bob', 'm1'].map((sender) => fill(() => room.forSender(keys[sender])))
  expect(named).toEqual([320, 320, 320, 0, 1000])
  expect(room.fullness).toBe(0)
})
