import { expect, test } from '@jest/globals'
import { Conditions } from '../src/voting/conditions.js'

// The journal brings back a conditional vote whose attempt had aborted, beside a later one on the same writer run again.
test('after a restart, each conditional vote is held to the digest that it named', () => {
  const confirmed = []
  const withdrawn = []
  const conditions = new Conditions({
    recovery: { watch: () => undefined },
    voter: { confirm: ({ id }) => confirmed.push(id), withdraw: ({ id }) => withdrawn.push(id) },
  })
  conditions.add({ id: 'stale' }, [['writer', 'first digest']])
  conditions.add({ id: 'bound' }, [['writer', 'second digest']])
  conditions.resolve('writer', 'second digest')
  expect({ confirmed, withdrawn }).toEqual({ confirmed: ['bound'], withdrawn: ['stale'] })
})
