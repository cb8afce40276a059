import { expect, test } from '@jest/globals'
import { Room } from '../src/admission/room.js'
import { keys } from '../../core/test/cast.js'
import { createContext } from './harness/context.js'

const createRoom = () => new Room({ ...createContext(), capacity: { unsealedAttempts: 160, unsealedLength: 1600 } })

/** How many attempts of this length are let in, up to 1,000. */
function fill(usageOf, length = 0) {
  let count = 0
  for (let usage; count < 1000 && (usage = usageOf()); count++) usage.add(1, length)
  return count
}

test.each([0, 10])('the last eighth is a reserve, of which one member’s callers get half (length %i)', (length) => {
  const room = createRoom()
  const admitted = [undefined, 'm2', 'm3', 'm4'].map((member) => fill(() => room.forCaller(member), length))
  expect(admitted).toEqual([141, 10, 9, 0])
  expect(room.fullness).toBe(1)
})

test('long attempts fill it sooner', () => {
  const room = createRoom()
  expect(fill(() => room.forCaller('m2'), 100)).toBe(16)
})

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
  expect(fill(() => room.forSender(keys.m4), 100)).toBe(16)
  expect(room.fullness).toBe(0)
})
