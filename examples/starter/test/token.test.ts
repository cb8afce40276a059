import { afterEach, beforeEach, expect, test } from '@jest/globals'
import { testLedger, type TestLedger } from 'psephos/testing'
import rules from '../contracts/token-rules.js'
import token from '../contracts/token.js'

let ledger: TestLedger
const tokenAs = (user: string) => ledger.as(user).contract<typeof token>('token')

beforeEach(async () => {
  ledger = await testLedger({ contracts: [token], policies: [rules] })
})
afterEach(() => ledger.close())

test('a transfer moves funds', async () => {
  const receipt = await tokenAs('alice').transfer({ to: 'bob@member-2', amount: 5n })
  expect(receipt.result).toBe(995n)
  expect(await tokenAs('bob').balance({ account: 'bob@member-2' })).toBe(5n)
})

test('no one spends more than they hold', async () => {
  await expect(tokenAs('bob').transfer({ to: 'alice@member-1', amount: 1n })).rejects.toMatchObject({
    code: 'CONTRACT_FAILED',
    reason: 'INSUFFICIENT_FUNDS',
  })
})

test('a mint waits for two officers', async () => {
  const { proposalId } = await tokenAs('bob')
    .mint({ to: 'bob@member-2', amount: 50n })
    .catch((error) => error)
  await ledger.approve(proposalId, 'officer@member-1')
  expect(await tokenAs('bob').balance({ account: 'bob@member-2' })).toBe(0n)
  await ledger.approve(proposalId, 'officer@member-3')
  expect(await tokenAs('bob').balance({ account: 'bob@member-2' })).toBe(50n)
})

test('members vote down a payment to someone on their block lists', async () => {
  ledger.setSettings('token-rules', { blocked: ['carol@member-3'] })
  await expect(tokenAs('alice').transfer({ to: 'carol@member-3', amount: 5n })).rejects.toMatchObject({
    code: 'POLICY_REJECTED',
  })
})
