import { expect, test } from '@jest/globals'
import { t } from '../src/index.js'

test('a schema is a Standard Schema', () => {
  const { validate } = t.object({ amount: t.bigint({ min: 1n }) })['~standard']
  expect(validate({ amount: 1n })).toEqual({ value: { amount: 1n } })
  expect(validate({ amount: 0n })).toEqual({ issues: [{ message: 'amount: expected at least 1, got 0' }] })
})

test('a schema exports JSON Schema', () => {
  expect(t.array(t.enum(['a', 'b']), { max: 2 }).toJsonSchema()).toEqual({
    type: 'array',
    items: { type: 'string', enum: ['a', 'b'] },
    maxItems: 2,
  })
})
