import { expect, test } from '@jest/globals'
import { roomOf } from '../src/health/disk-watch.js'

test('votes stop before writes do, and each resumes with a margin', () => {
  let room = 'enough'
  const rooms = [100, 99, 50, 49, 54, 56, 109, 111].map((freeMb) => (room = roomOf(freeMb, 100, room)))
  expect(rooms).toEqual(['enough', 'low', 'low', 'full', 'full', 'low', 'low', 'enough'])
})
