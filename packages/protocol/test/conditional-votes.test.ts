import { expect, test } from '@jest/globals'
import { ConditionalVotes } from '../src/voting/conditional-votes.js'

// The journal brings back a conditional vote whose attempt had aborted, beside a later one on the same writer run again.
test('after a restart, each conditional vote is held to the digest that it named', () => {
  const events = []
  const conditions = new ConditionalVotes({ emit: ({ type, record }) => record && events.push([type, record.id]) })
  conditions.add({ id: 'stale' }, [['writer', 'first digest']])
  conditions.add({ id: 'bound' }, [['writer', 'second digest']])
  conditions.resolve('writer', 'second digest')
  expect(events).toEqual([
    ['conditionFailed', 'stale'],
    ['conditionsMet', 'bound'],
  ])
})
