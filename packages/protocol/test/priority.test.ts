import { expect, test } from '@jest/globals'
import { Priority } from '../src/voting/priority.js'
import { makeAttempt, nameOfKey, USERS } from '../../core/test/cast.js'
import { createContext } from './harness/context.js'

const [stalled, waiting] = [makeAttempt({ atMs: 0, caller: 'alice' }), makeAttempt({ atMs: 1, caller: 'olga' })]
const retry = makeAttempt({ atMs: 300, caller: 'alice', nonce: 'retry' })

function createPriority(blocker = stalled) {
  const context = createContext()
  const { clock } = context
  const priority = new Priority({
    ...context,
    versions: { blockerOf: () => blocker },
    state: { identify: (key) => USERS[nameOfKey(key)] },
    time: clock,
    attempts: { get: () => blocker },
  })
  return {
    priority,
    clock,
    isBarred: (user, key = 'x', id = 'another') => priority.isBarred(USERS[user], key, id),
    /** Has a governor's attempt wait on x for so long, and then end. */
    keepWaiting(ms, record = waiting) {
      const task = { heldOn: 'x' }
      priority.guard(record, task, 0)
      clock.advance(ms)
      task.ended = true
    },
  }
}

test('a retry reserves the keys on which it was overtaken, but for those that its member is barred from', () => {
  const { priority, keepWaiting } = createPriority()
  const reserved = () => priority.reservationFor(retry.id, retry.contents)?.writes.map(([key]) => key)
  expect(reserved()).toBeUndefined()
  priority.overtaken(retry.contents.ids[0], [['x'], ['y']])
  expect(reserved()).toEqual(['x', 'y'])
  keepWaiting(500)
  expect(reserved()).toEqual(['y'])
})

test('a bar is on one member and one key, and lets the waiting transaction through', () => {
  const { keepWaiting, isBarred } = createPriority()
  keepWaiting(500)
  const own = isBarred('alice', 'x', waiting.contents.ids[0])
  expect([isBarred('alice'), isBarred('bob'), isBarred('alice', 'y'), own]).toEqual([true, false, false, false])
})

test('no one is barred for an attempt that has not yet had a takeover timeout', () => {
  const { keepWaiting, isBarred, clock } = createPriority()
  keepWaiting(250)
  clock.advance(1000)
  expect(isBarred('alice')).toBe(false)
})

test('a bar ends after 16 takeover timeouts', () => {
  const { keepWaiting, isBarred, clock } = createPriority()
  keepWaiting(500)
  clock.advance(16 * 250 - 1)
  expect(isBarred('alice')).toBe(true)
  clock.advance(1)
  expect(isBarred('alice')).toBe(false)
})

test('a bar ends when the waiting transaction commits, and the barred member’s own officer cannot take it over', () => {
  const { priority, keepWaiting, isBarred } = createPriority()
  keepWaiting(500)
  keepWaiting(500, retry)
  priority.committed(retry.contents.ids)
  expect(isBarred('alice')).toBe(true)
  priority.committed(waiting.contents.ids)
  expect(isBarred('alice')).toBe(false)
})

test('of a bundle that stalls, it is the member whose caller writes the key that is barred', () => {
  const bundle = makeAttempt({ atMs: 0, more: [{ caller: 'bob' }] })
  const effects = [{ writes: [['y']] }, { writes: [['z'], ['x']] }]
  const { keepWaiting, isBarred } = createPriority({ ...bundle, executed: { effects } })
  keepWaiting(500)
  expect([isBarred('alice'), isBarred('bob')]).toEqual([false, true])
})
