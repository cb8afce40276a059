import { expect, test } from '@jest/globals'
import { LIMITS } from '@psephos/core'
import { makeAttempt, MEMBERS, sign } from '../../core/test/cast.js'
import { Host } from './harness/host.js'

function send(host, fields, type) {
  const { driver, contents } = makeAttempt({ atMs: 5, ...fields })
  host.clock.runUntil(contents.attempt.timeUs)
  return host.ask(driver, { type: 'attempt', attempt: contents.attempt }, type)
}

test("the lists of a bundle's grants count towards its size", () => {
  const contracts = ['c', ...Array.from({ length: LIMITS.grantContracts - 1 }, () => 'x'.repeat(200))]
  const more = (count) =>
    Array.from({ length: count }, (_, at) => ({
      caller: 'bob',
      nonce: `${at}`,
      program: 'get x',
      grant: { contracts },
    }))
  const fitting = Math.floor(LIMITS.argumentsLength / contracts.join('').length)
  expect(send(new Host('m1'), { program: 'get x', more: more(fitting) }, 'vote').vote.statement.type).toBe('commit')
  expect(send(new Host('m1'), { program: 'get x', more: more(fitting + 1) }, 'refused')).toMatchObject({
    why: 'too-large',
    named: [fitting + 1],
  })
})

test("an idempotency key brings no receipt of a contract that the driver's grant leaves out", () => {
  const host = new Host('m1')
  const { statement } = send(host, { caller: 'bob', once: 'k', program: 'put x 1' }, 'vote').vote
  const votes = MEMBERS.map((member) => sign(member, statement))
  const { attempt, digest } = statement
  host.ask('bob', { type: 'decided', certificate: { attempt, digest, votes, logged: [] } })

  const receiptFor = (atMs, contracts, contract) =>
    send(
      host,
      { atMs, driver: 'alice', caller: 'bob', nonce: `${atMs}`, once: 'k', contract, grant: { contracts } },
      'receipt',
    )
  expect(receiptFor(10, ['c', 'd'], 'd').receipt.intent.calls[0].args).toBe('put x 1')
  expect(receiptFor(20, ['d'], 'd')).toBeUndefined()
})
