import { expect, test } from '@jest/globals'
import { testLedger } from 'psephos/testing'
import alarms from './contracts/alarms.js'

test("the cursor of a full page of jobs does not name another user's", async () => {
  const ledger = await testLedger({ contracts: [alarms], members: 1 })
  try {
    const set = (user, hours, times) =>
      ledger
        .as(user)
        .contract('alarms')
        .set({ at: ledger.clock.now() + hours * 3_600_000, name: 'ring', args: { tag: user }, times })
    await Promise.all([set('alice', 1, 50), set('bob', 2, 1), set('alice', 3, 1)])
    const { contracts } = ledger.as('alice')
    const { jobs, next } = await contracts.jobs()
    expect(next).toContain(jobs.at(-1).id)
    expect((await contracts.jobs({ after: next })).jobs).toMatchObject([{ by: 'alice@member-1' }])
  } finally {
    await ledger.close()
  }
})
