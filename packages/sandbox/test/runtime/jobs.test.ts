import { expect, test } from '@jest/globals'
import { Inadmissible } from '@psephos/protocol'
import { addJob, jobNamed } from '@psephos/protocol/jobs'
import { failureOf } from '../../src/runtime/built-in/proposals.js'
import { ledgerWith } from './harness.js'

test("a limit of the replica's storage is never a job's or a proposal's outcome", () => {
  expect(() => failureOf(new Inadmissible('limit', 'READ_TOO_LARGE'))).toThrow(Inadmissible)
  expect(failureOf(new Inadmissible('invalid', 'no such method')).reason).toBe('INVALID')
})

test('a member can refuse a job once', async () => {
  const { call, state } = await ledgerWith(
    `export default contract({ name: 'timer', methods: { set: method({}, (ctx) => ctx.schedule(0, 'set', {})) } })`,
  )
  const id = call('alice@acme', 'timer.set', {}).result
  // Among three members one word is final, so the first is written here.
  addJob(state, { ...jobNamed(state, id), refusedBy: ['acme'] })
  state.commit()
  const refuse = (node) => call(node, '_ledger.refuseJob', { id, reason: 'a lie' })
  expect(() => refuse('node@acme')).toThrow('already')
  expect(refuse('node@globex').result.state).toBe('rejected')
})
