import { expect, test } from '@jest/globals'
import { DIGEST, makeAttempt, usOf } from '../../core/test/cast.js'
import { ConditionalVotes } from '../src/voting/conditional-votes.js'

test('a fetched block meets the conditions that it holds, fails the others below it, and leaves those above', () => {
  const events = []
  const conditions = new ConditionalVotes({ emit: ({ type, record }) => record && events.push([type, record.id]) })
  const [held, dropped, later] = [10, 20, 260].map((atMs) => makeAttempt({ atMs }).id)
  for (const [id, writer] of Object.entries({ held, dropped, later })) conditions.add({ id }, [[writer, DIGEST]])
  conditions.sealed(usOf(250), [{ certificate: { attempt: held, digest: DIGEST } }])
  expect(events).toEqual([
    ['conditionsMet', 'held'],
    ['conditionFailed', 'dropped'],
  ])
})
