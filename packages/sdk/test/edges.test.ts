import { describe, expect, test } from '@jest/globals'
import { LIMITS } from '@psephos/core'
import { generateKey, verifyReceipt } from 'psephos'
import { testLedger } from 'psephos/testing'
import { collect, CONTRACTS, failure } from './network.js'

const ALICE = 'alice@member-1'

describe('on a virtual clock', () => {
  test('the largest arguments commit, and one character more is refused by name', async () => {
    const vault = (await testLedger({ contracts: CONTRACTS })).as('alice').contract('vault')
    const text = '"'.repeat((LIMITS.argumentsLength - 12) / 2) + 'x'
    expect((await vault.measure({ text })).result).toBe(text.length)
    const error = await failure(vault.measure({ text: `${text}x` }))
    expect(error).toMatchObject({ code: 'LIMIT_EXCEEDED', message: expect.stringContaining('1048576') })
  })

  test('a burst makes a block that is larger than any frame, which seals and can be fetched', async () => {
    const auditor = (await testLedger({ contracts: CONTRACTS, members: 1 })).as('auditor')
    const text = 'x'.repeat(LIMITS.argumentsLength - 100)
    const count = LIMITS.frameBytes / LIMITS.argumentsLength + 2
    const sent = await Promise.all(Array.from({ length: count }, () => auditor.contract('vault').measure({ text })))
    const { transactions } = await auditor.block(await auditor.height())
    expect(transactions.map(({ id }) => id).sort()).toEqual(sent.map(({ id }) => id).sort())
    expect(transactions.every(({ calls }) => calls[0].args.text === text)).toBe(true)
  })

  test.each([
    [17, 'options'],
    ['invoice-17', 'options'],
    [null, 'options'],
    [{ signal: new AbortController() }, 'signal'],
  ])('%j in place of options is refused, and nothing is paid', async (options, path) => {
    const vault = (await testLedger({ contracts: CONTRACTS, members: 1 })).as('alice').contract('vault')
    const error = await failure(vault.mint({ to: ALICE, amount: 1n }, options))
    expect(error).toMatchObject({ code: 'INVALID_ARGUMENT', path })
    expect(await vault.balance({ account: ALICE })).toBe(0n)
  })

  test('more reads at once than a member takes from one key all succeed', async () => {
    const alice = (await testLedger({ contracts: CONTRACTS })).as('alice')
    const vault = alice.contract('vault')
    await vault.mint({ to: ALICE, amount: 3n })
    const read = async () => vault.balance({ account: ALICE }, { at: await alice.height() })
    expect(await Promise.all(Array.from({ length: 2000 }, read))).toEqual(Array(2000).fill(3n))
  })

  test("after a rotation, the new key finds the old one's calls, and secrets need the old key", async () => {
    const ledger = await testLedger({ contracts: CONTRACTS })
    const officer = ledger.as('officer-1')
    const [oldKey, newKey] = [generateKey(), generateKey()]
    await officer.users.add({ name: 'dave', key: oldKey })
    const mint = (key) => ledger.as(key).contract('vault').mint({ to: ALICE, amount: 1n }, { idempotencyKey: 'once' })
    const { id } = await mint(oldKey)
    const secret = await officer.encrypt('before', { to: ['dave@member-1'] })
    await officer.users.rotate('dave@member-1', newKey)

    const dave = ledger.as(newKey)
    expect((await mint(newKey)).id).toBe(id)
    expect(await dave.status({ idempotencyKey: 'once' })).toMatchObject({ id, receipt: { id } })
    expect((await failure(ledger.as(oldKey).status(id))).code).toBe('UNAUTHORIZED')
    expect((await failure(dave.decrypt(secret))).code).toBe('UNAUTHORIZED')
    expect(await dave.decrypt(secret, { key: oldKey })).toBe('before')
  })

  test('streams, past queries and proofs carry on across a change of membership', async () => {
    const ledger = await testLedger({ contracts: CONTRACTS, members: 7 })
    const alice = ledger.as('alice')
    const vault = alice.contract('vault')
    await vault.mint({ to: ALICE, amount: 10n })
    const live = alice.events({ name: 'Paid' })
    const pay = () => vault.pay({ to: 'bob@member-2', amount: 1n })
    const before = await pay()
    const { height: at } = (await live.next()).value

    const { id: proposalId } = await ledger.as('officer-1').members.remove('member-7')
    await ledger.approve(proposalId)
    const after = await pay()
    expect([before, after].map(({ certificate }) => certificate.epoch)).toEqual([0, 1])
    expect((await live.next()).value.id).toBe(after.id)
    await live.return()
    expect(await collect(alice.events({ name: 'Paid', until: 'now' }))).toHaveLength(2)
    expect(await vault.balance({ account: ALICE }, { at })).toBe(9n)
    for (const { id, result } of [before, after]) {
      const proof = await alice.proof(id, { sealed: true })
      expect(verifyReceipt(proof, ledger.genesisHash)).toMatchObject({ id, result })
    }
  })
})
