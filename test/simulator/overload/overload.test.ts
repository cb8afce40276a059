import { beforeAll, describe, expect, test } from '@jest/globals'
import { loadOverloads } from '../bundle.js'

// Every time here is the simulator's own, and the same on any machine.
let scenes
beforeAll(async () => (scenes = await loadOverloads()))

describe('a slow uplink', () => {
  test('1 MiB commits over 2 Mbit/s, and is sent once', () => {
    const { counts, copies } = scenes.sendOverSlowUplink({ bitsPerSecond: 2e6, length: 2 ** 20 - 100 })
    expect(counts).toEqual({ committed: 1 })
    expect(copies).toBeLessThan(1.1)
  })

  test.each([
    ['a member is down', 1],
    ['a member swallows it', 1],
    ['a member keeps it to itself', 2],
    ['frames are lost', 1],
    ['its first attempt is lost', 1],
  ])('a large call commits though %s', (trouble, uploads) => {
    const { counts, copies } = scenes.sendOverSlowUplink({ bitsPerSecond: 2e6, length: 300_000, trouble })
    expect(counts).toEqual({ committed: 1 })
    expect(Math.round(copies)).toBe(uploads)
  })

  test.each([
    { bitsPerSecond: 64e3, length: 5000, count: 1 },
    { bitsPerSecond: 128e3, length: 40_000, count: 1 },
    { bitsPerSecond: 256e3, length: 50, count: 300 },
    { bitsPerSecond: 256e3, length: 500, count: 200, gapMs: 5 },
  ])('smaller calls commit over a slower one: %j', (scene) => {
    expect(scenes.sendOverSlowUplink(scene).counts).toEqual({ committed: scene.count })
  })

  test('a call that it cannot carry in time is refused early', () => {
    const { counts, tookMs } = scenes.sendOverSlowUplink({ bitsPerSecond: 128e3, length: 1_000_000 })
    expect(counts).toEqual({ unsendable: 1 })
    expect(tookMs).toBeLessThan(15_000)
  })
})

describe('bodies from a faulty client', () => {
  test.each([
    ['never used', 9],
    ['of many callers', 45],
    ['in the name of another', 0],
    ['under a grant to another driver', 0],
    ['with a forged driver', 0],
    ['of a stranger', 0],
    ['oversized', 0],
    ['never finished', 0],
  ])('%s: %i are ever held, within bounds, and an honest call is served', (kind, held) => {
    expect(scenes.hoard(kind)).toBe(held)
  })

  test.each([
    ['in the name of another', 'held-bodies', 'intents.every(isAsked)', 'true', 'forgery'],
    ['never used', 'body-store', 'if (isOver()) return false', '', 'progress'],
    ['never used', 'held-bodies', 'this.store.expire(nowUs)', '', 'progress'],
  ])('%s: a bug planted in %s, at `%s`, is caught', async (kind, name, find, replace, check) => {
    const faulty = await loadOverloads({ file: `protocol/src/admission/${name}.ts`, find, replace, check })
    expect(() => faulty.hoard(kind)).toThrow(expect.objectContaining({ check }))
  })
})
