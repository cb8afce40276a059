import { expect, jest, test } from '@jest/globals'
import fc from 'fast-check'
import { systemClock } from '../src/clock.js'
import { withLength, FrameReader } from '../src/framing.js'

test('frames come out as they went in, however the bytes are cut', () => {
  const frames = fc.array(fc.string({ unit: 'grapheme', maxLength: 40 }))
  fc.assert(
    fc.property(frames, fc.infiniteStream(fc.integer({ min: 1, max: 90 })), (sent, cuts) => {
      const received = []
      const reader = new FrameReader(1000, (frame) => received.push(frame))
      const bytes = Buffer.concat(sent.map(withLength))
      for (let start = 0; start < bytes.length;) {
        expect(reader.read(bytes.subarray(start, (start += cuts.next().value)))).toBe(true)
      }
      expect(received).toEqual(sent.filter((frame) => frame !== ''))
      expect(reader.heldBytes).toBe(0)
    }),
    { seed: 1 },
  )
})

test('a prefix reserves no memory, and one over the limit is refused before its body', () => {
  const reader = new FrameReader(1_000_000, () => {})
  expect(reader.read(withLength('x'.repeat(1_000_000)).subarray(0, 10))).toBe(true)
  expect(reader.heldBytes).toBe(10)
  expect(new FrameReader(99, () => {}).read(withLength('x'.repeat(100)).subarray(0, 4))).toBe(false)
})

test('the clock follows Date.now() when it jumps either way', () => {
  for (const timeMs of [2e12, 1e12, 1.5e12]) {
    const now = jest.spyOn(Date, 'now').mockReturnValue(timeMs)
    const timeUs = systemClock.nowUs()
    now.mockRestore()
    expect(Number.isSafeInteger(timeUs)).toBe(true)
    expect(timeUs).toBeGreaterThanOrEqual(timeMs * 1000)
    expect(timeUs).toBeLessThanOrEqual((timeMs + 1) * 1000)
  }
})
