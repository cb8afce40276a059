import { afterEach, expect } from '@jest/globals'
import { generateKey } from 'psephos'
import { testLedger } from 'psephos/testing'

const open = []
afterEach(() => Promise.all(open.splice(0).map((ledger) => ledger.close())))

/** A test ledger, of six members unless told, that is closed after the test. */
export async function start(options = {}) {
  const ledger = await testLedger({ members: 6, ...options })
  open.push(ledger)
  return ledger
}

export const refusedAs = (call, reason) => expect(call).rejects.toMatchObject({ code: 'CONTRACT_FAILED', reason })
export const unauthorized = (call) => expect(call).rejects.toMatchObject({ code: 'UNAUTHORIZED' })

/** The id of the proposal that a call is parked as. */
export async function parked(call) {
  const error = await call.catch((thrown) => thrown)
  expect(error).toMatchObject({ code: 'NEEDS_APPROVAL' })
  return error.proposalId
}

export const newcomer = (name) => ({
  name,
  key: generateKey(),
  addresses: ['/ip4/127.0.0.1/tcp/7400'],
  officers: [{ name: 'ann', key: generateKey() }],
})
