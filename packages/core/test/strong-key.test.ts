import { expect, test } from '@jest/globals'
import { Point } from '@noble/ed25519'
import fc from 'fast-check'
import * as native from '../src/crypto/native.js'
import * as portable from '../src/crypto/portable.js'

const ORDER_EIGHT = Point.fromHex('26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05')
const verdicts = (key) => [native.isStrongKey(key), portable.isStrongKey(key)]

test('both runtimes refuse every key of small or mixed order', () => {
  const key = Point.BASE.multiply(12345n)
  expect(verdicts(key.toBytes())).toEqual([true, true])
  expect(verdicts(Point.ZERO.toBytes())).toEqual([false, false])
  for (let torsion = ORDER_EIGHT; !torsion.is0(); torsion = torsion.add(ORDER_EIGHT)) {
    expect(verdicts(torsion.toBytes())).toEqual([false, false])
    expect(verdicts(key.add(torsion).toBytes())).toEqual([false, false])
  }
})

test('both runtimes agree on any bytes', () => {
  const agree = (bytes) => new Set(verdicts(bytes)).size === 1
  fc.assert(fc.property(fc.uint8Array({ minLength: 32, maxLength: 32 }), agree), { seed: 1, numRuns: 200 })
})
