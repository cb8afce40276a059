import { expect, test } from '@jest/globals'
import { start } from './consortium.js'

test('a role is found among 10,000 users, and a group of over 256 shows none of them', async () => {
  const rolesOf = (at) => ['customer', ...(at < 256 ? ['gold'] : []), ...(at < 257 ? ['silver'] : [])]
  // With alice, bob, carol, the officer and the auditor.
  const users = Object.fromEntries(Array.from({ length: 9995 }, (_, at) => [`customer-${99_999 - at}`, rolesOf(at)]))
  const ledger = await start({ members: ['bank'], users })
  const encrypt = (role) => ledger.as('alice').encrypt(1, { to: [{ member: 'bank', role }] })
  expect(Object.keys((await encrypt('gold')).recipients)).toHaveLength(256)
  await expect(encrypt('silver')).rejects.toThrow('over 256 users')
  await ledger.as('one-more').whoami()
  await expect(encrypt('gold')).rejects.toThrow('over 10000 users')
})
