import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import { mismatchOfCode } from '../src/names/contracts.js'

const DEPLOYED = [
  ...['token', 'coin', 'bond-1', 'purchase-orders', '_identity'].map((name) => ({ name, kind: 'contract' })),
  { name: 'token-rules', kind: 'policy' },
]
const judge = (name) => mismatchOfCode(name, 'contract', DEPLOYED)

test.each([
  ['tokens', 'token'],
  ['TOKEN', 'token'],
  ['cion', 'coin'],
  ['purchaseOrder', 'purchase-orders'],
  ['identity', '_identity'],
  ['token.transfer', 'token'],
  ['token-rules', 'token'],
])('%s is a mistake for %s', (name, meant) => {
  expect(judge(name)).toEqual({ isMistake: true, problem: expect.stringMatching(`the nearest is ${meant}$`) })
})

test.each(['invoices', 'loan', 'bond-2', 'token-v2'])('%s may be yet to come', (name) => {
  expect(judge(name)).toEqual({ isMistake: false, problem: `the contract "${name}" is not deployed yet` })
})

test('any one letter dropped, added, changed or swapped is caught', () => {
  const letter = fc.constantFrom(...'abcxyz')
  const slip = fc.property(fc.constantFrom('token', 'coin', 'purchase-orders'), fc.nat(), letter, (name, n, other) => {
    const at = n % (name.length - 1)
    const [before, [first, second], after] = [name.slice(0, at), name.slice(at), name.slice(at + 2)]
    for (const middle of [second, first + other + second, other + second, second + first]) {
      const typed = before + middle + after
      expect(judge(typed)?.isMistake).toBe(typed === name ? undefined : true)
    }
  })
  fc.assert(slip, { seed: 1 })
})
