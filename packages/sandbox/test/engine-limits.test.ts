/** Fuel and recursion as docs/limits.md states them. */
import { expect, test } from '@jest/globals'
import { createEngine, createFuel } from '../src/engine/index.js'
import { EVALUATOR } from './probes.js'

const evaluator = (await createEngine()).load(EVALUATOR)

test('fuel: 30,000,000 units, and a call may use the last of them', () => {
  const fuelAfter = (extra) => {
    const fuel = createFuel()
    return [evaluator.call('host(1)', () => void fuel.charge(extra), fuel), fuel.used]
  }
  const [, own] = fuelAfter(0)
  expect(fuelAfter(30_000_000 - own)).toEqual([expect.objectContaining({ output: expect.any(String) }), 30_000_000])
  expect(fuelAfter(30_000_001 - own)[0]).toMatchObject({ kind: 'stopped', reason: 'fuel' })
})

test('recursion: about 650 plain calls', () => {
  const descend = (depth) => evaluator.call(`const f = (n) => (n ? f(n - 1) + 1 : 0); f(${depth})`, () => undefined)
  expect(descend(620).output).toBe('620')
  expect(descend(680)).toMatchObject({ kind: 'stopped', reason: 'depth' })
})
