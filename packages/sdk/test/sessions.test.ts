import { fileURLToPath } from 'node:url'
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals'
import { generateKey, verifyReceipt } from '@psephos/sdk'
import { testLedger } from 'psephos/testing'
import { until } from '../../../test/cluster/wait.js'
import { collect, CONTRACTS, failure } from './network.js'

const ERRAND = ['errand', 'errand-rules'].map((name) => fileURLToPath(new URL(`contracts/${name}.ts`, import.meta.url)))
const LISTED = { expiresIn: '1h', contracts: ['vault'] }

let kit
let users = 0
beforeAll(async () => {
  kit = await testLedger({ contracts: [...CONTRACTS, ...ERRAND], members: 1 })
})
afterAll(() => kit?.close())

/** A new user, whose key is in a wallet that counts its prompts. */
async function walletUser(session, roles = []) {
  const [key, name] = [generateKey(), `user-${++users}`]
  await kit.as('officer-1').users.add({ name, key, roles }, { threshold: 1 })
  const wallet = { prompts: 0, answer: (signature) => signature }
  const signer = { publicKey: key.publicKey, sign: async (bytes) => (wallet.prompts++, wallet.answer(key.sign(bytes))) }
  const ledger = kit.as(signer, { session })
  async function promptsFor(step) {
    const before = wallet.prompts
    await step()
    return wallet.prompts - before
  }
  const [vault, errand] = [ledger.contract('vault'), ledger.contract('errand')]
  return { id: `${name}@member-1`, wallet, ledger, vault, errand, promptsFor }
}

describe('an outside signer', () => {
  test.each([{ expiresIn: '1h' }, LISTED])('signs once for calls and every kind of read, with %j', async (session) => {
    const { id: me, ledger, vault, wallet } = await walletUser(session)
    await vault.mint({ to: me, amount: 9n })
    const { id } = await vault.pay({ to: 'bob@member-1', amount: 2n }, { idempotencyKey: 'once' })
    expect(await vault.balance({ account: me })).toBe(7n)
    expect((await vault.pay.simulate({ to: 'bob@member-1', amount: 3n })).result).toBe(4n)
    expect(await ledger.status({ idempotencyKey: 'once' })).toMatchObject({ id, result: 7n })
    expect(verifyReceipt(await ledger.proof(id, { sealed: true }), kit.genesisHash).result).toBe(7n)
    expect(await vault.balance({ account: me }, { at: await ledger.height() })).toBe(7n)
    expect(await ledger.history('vault', 'balances', me)).toHaveLength(2)
    const events = await collect(ledger.events({ contract: 'vault', name: 'Paid', until: 'now' }))
    expect(events.at(-1).id).toBe(id)
    expect(await collect(ledger.changes({ contract: 'vault', table: 'balances', until: 'now' }))).toHaveLength(2)
    await ledger.transaction(async (tx) => {
      const notes = tx.table('vault', 'notes')
      await notes.scan({ prefix: me })
      notes.put(me, `${await notes.get(me)}!`)
    })
    await ledger.transaction((tx) => Promise.all([me, 'x'].map((key) => tx.table('vault', 'notes').get(key))))
    expect(await ledger.whoami()).toEqual({ id: me, member: 'member-1', roles: [] })
    expect((await ledger.manifest('errand')).name).toBe('errand')
    await ledger.encrypt(1n, { to: ['bob@member-1'] })
    expect(wallet.prompts).toBe(1)
  })

  test('signs each call and read without a session, and each signature is checked', async () => {
    const { id, vault, wallet } = await walletUser(undefined)
    await vault.measure({ text: 'a' })
    await vault.balance({ account: id })
    expect(wallet.prompts).toBe(2)
    wallet.answer = (signature) => signature.toReversed()
    const [error, neighbour] = await Promise.all([
      failure(vault.measure({ text: 'b' })),
      kit.as('alice').contract('vault').measure({ text: 'abc' }),
    ])
    expect(error).toMatchObject({ code: 'SIGNER_FAILED', message: expect.stringContaining('does not match') })
    expect(neighbour.result).toBe(3)
  })

  test('is asked once more when the session ends, however many requests wait', async () => {
    const { id, vault, promptsFor } = await walletUser({ expiresIn: '10m' })
    const burst = () =>
      Promise.all([1, 2, 3].flatMap(() => [vault.measure({ text: '' }), vault.balance({ account: id })]))
    expect(await promptsFor(burst)).toBe(1)
    kit.clock.advance('9m')
    expect(await promptsFor(burst)).toBe(0)
    kit.clock.advance('2m')
    expect(await promptsFor(burst)).toBe(1)
  })

  test('that declines fails those who wait, and is asked again by the next call', async () => {
    const { id, vault, wallet } = await walletUser(LISTED)
    wallet.answer = () => Promise.reject(new Error('declined'))
    const errors = await Promise.all([vault.measure({ text: '' }), vault.balance({ account: id })].map(failure))
    expect(errors).toMatchObject([{ code: 'SIGNER_FAILED' }, { code: 'SIGNER_FAILED' }])
    wallet.answer = (signature) => signature
    await vault.measure({ text: '' })
    expect(wallet.prompts).toBe(2)
  })

  test('that is slower than the session is long is not asked again', async () => {
    const { id, vault, wallet } = await walletUser({ expiresIn: '1m' })
    wallet.answer = async (signature) => (await new Promise(setImmediate), kit.clock.advance('2m'), signature)
    const patient = { timeoutMs: 3_600_000 }
    const both = [vault.measure({ text: '' }, patient), vault.balance({ account: id }, patient)]
    const late = { code: 'SIGNER_FAILED', message: expect.stringContaining('was over') }
    expect(await Promise.all(both.map(failure))).toMatchObject([late, late])
    expect(wallet.prompts).toBe(1)
  })

  test.each([undefined, LISTED])(
    'that answers after a read has timed out is not asked again, with %j',
    async (session) => {
      const { id, vault, wallet } = await walletUser(session)
      let answer
      wallet.answer = (signature) => new Promise((resolve) => (answer = () => resolve(signature)))
      expect((await failure(vault.balance({ account: id }, { timeoutMs: 50 }))).code).toBe('UNAVAILABLE')
      kit.clock.advance('2h')
      answer()
      await kit.as('alice').height()
      expect(wallet.prompts).toBe(1)
    },
  )

  test('that never answers is asked again only once that session would have ended', async () => {
    const { vault, wallet } = await walletUser({ expiresIn: '5m' })
    wallet.answer = () => new Promise(() => {})
    for (const text of 'ab') await failure(vault.measure({ text }, { timeoutMs: 50 }))
    expect(wallet.prompts).toBe(1)
    wallet.answer = (signature) => signature
    kit.clock.advance('6m')
    expect((await vault.measure({ text: 'c' })).result).toBe(1)
  })

  test('loses its session with its standing', async () => {
    const { id, vault } = await walletUser(LISTED)
    await vault.measure({ text: '' })
    await kit.as('officer-1').users.revoke(id)
    const errors = await Promise.all([vault.measure({ text: '' }), vault.balance({ account: id })].map(failure))
    expect(errors).toMatchObject([{ code: 'UNAUTHORIZED' }, { code: 'UNAUTHORIZED' }])
  })
})

describe('a list of contracts', () => {
  test("leaves all else to the signer's own signature", async () => {
    const { ledger, vault, errand, promptsFor } = await walletUser({ expiresIn: '1h', contracts: ['errand'] })
    await errand.ping()
    const { id } = await vault.measure({ text: '' })
    const height = await ledger.height()
    const uncovered = {
      call: () => vault.measure({ text: '' }),
      batch: () => ledger.batch([errand.ping.prepare(), vault.measure.prepare({ text: '' })]),
      query: () => vault.page({ prefix: '' }),
      past: () => vault.page({ prefix: '' }, { at: height }),
      simulation: () => vault.measure.simulate({ text: '' }),
      status: async () => expect((await ledger.status(id)).result).toBe(0),
      proof: () => ledger.proof(id),
      history: () => ledger.history('vault', 'notes', 'x', { until: height }),
      events: () => collect(ledger.events({ contract: 'vault', from: height, until: height })),
      everyEvent: () => collect(ledger.events({ from: height, until: height })),
      tableRead: () => ledger.transaction((tx) => tx.table('vault', 'notes').get('x')),
      tableWrite: () => ledger.transaction((tx) => tx.table('vault', 'notes').put('y', '')),
      proposals: () => ledger.proposals.list(),
    }
    for (const [name, step] of Object.entries(uncovered)) expect([name, await promptsFor(step)]).toEqual([name, 1])
  })

  test("gives none of an overseer's reads, though a contract sees the roles", async () => {
    const session = { expiresIn: '1h', contracts: ['vault', 'errand'] }
    const { ledger, errand, promptsFor } = await walletUser(session, ['auditor'])
    const { id } = await kit.as('alice').contract('vault').whisper({ to: 'bob@member-1', text: 'hush' })
    const height = await ledger.height()
    const whispers = (reader) => collect(reader.events({ contract: 'vault', name: 'Whispered', until: height }))
    expect(await promptsFor(async () => expect(await errand.roles()).toEqual(['auditor']))).toBe(0)
    expect(await whispers(ledger)).toEqual([])
    expect(await whispers((await walletUser({ expiresIn: '1h' }, ['auditor'])).ledger)).toMatchObject([{ id }])

    const books = (tx) => tx.table('vault', 'books').get('founded')
    expect(await promptsFor(async () => expect(await ledger.transaction(books)).toBe('at genesis'))).toBe(1)
    expect(await promptsFor(() => ledger.history('vault', 'books', 'founded'))).toBe(1)
    expect(await promptsFor(() => ledger.status(id))).toBe(1)
    expect(await promptsFor(() => ledger.block(height))).toBe(2)
  })

  test("lets no commit test a guess at an overseer's row, though one that the signer signs may rest on it", async () => {
    const { id, ledger, vault, promptsFor } = await walletUser(LISTED, ['auditor'])
    await vault.measure({ text: '' })
    async function guess(value) {
      const reads = [{ contract: 'vault', table: 'books', key: 'founded', value }]
      const { code } = await failure(ledger.contract('_ledger').commit({ reads, writes: [], ordinary: true }))
      expect(code).toBe('UNAUTHORIZED')
    }
    expect(await promptsFor(() => Promise.all(['at genesis', 'later'].map(guess)))).toBe(0)

    const copy = async (tx) => tx.table('vault', 'notes').put(id, await tx.table('vault', 'books').get('founded'))
    expect(await promptsFor(() => ledger.transaction(copy))).toBe(2)
    expect(await ledger.transaction((tx) => tx.table('vault', 'notes').get(id))).toBe('at genesis')
  })

  test('does not trouble the signer over what its own signature would not get either', async () => {
    const { ledger, wallet } = await walletUser(LISTED)
    expect((await failure(ledger.history('vault', 'books', 'founded'))).code).toBe('UNAUTHORIZED')
    expect(wallet.prompts).toBe(1)
  })
})

describe('governance under a session', () => {
  let officer, id
  const stateOf = async (id) => (await kit.as('auditor-1').proposals.get(id)).state
  beforeAll(async () => {
    officer = await walletUser({ expiresIn: '1h' }, ['officer'])
    await officer.errand.ping()
    ;({ proposalId: id } = await failure(kit.as('alice').contract('vault').release({ note: 'n' })))
  })

  test.each([
    ['_proposals', 'approve', 'NOT_CALLABLE'],
    ['_identity', 'revoke', 'NOT_CALLABLE'],
    ['_members', 'remove', 'NOT_CALLABLE'],
    ['_ledger', 'enact', 'UNKNOWN_CONTRACT'],
    ['by-policy', 'approve', 'READ_ONLY'],
  ])('is not reached through a contract or its policy: %s.%s', async (contract, method, reason) => {
    const given = { revoke: { id: 'bob@member-1' }, remove: { name: 'member-1' } }
    const args = given[method] ?? { id }
    const call =
      contract === 'by-policy' ? { contract: 'errand', method: 'roles', args: {} } : { contract, method, args }
    const approving = contract === 'by-policy' ? id : undefined
    expect(await failure(officer.errand.run({ ...call, approving }))).toMatchObject({ reason })
    expect(await stateOf(id)).toBe('pending')
  })

  test('is not reached through an interactive transaction', async () => {
    for (const { name } of await officer.ledger.contract('_ledger').contracts()) {
      const tables = name.startsWith('_') ? Object.keys((await officer.ledger.manifest(name)).tables) : []
      for (const table of tables) {
        const writes = [{ contract: name, table, key: id }]
        expect((await failure(officer.ledger.contract('_ledger').commit({ writes }))).code).toBe('UNAUTHORIZED')
      }
    }
  })

  test('does not take a call that was parked for its approval', async () => {
    const { proposalId } = await failure(officer.vault.release({ note: 'own' }))
    expect(await stateOf(proposalId)).toBe('pending')
    expect(officer.wallet.prompts).toBe(1)
  })

  test('asks the signer for each call, alone or in a batch', async () => {
    const { ledger, errand, promptsFor } = officer
    const setRoles = ledger.contract('_identity').setRoles.prepare({ id: 'carol@member-1', roles: ['clerk'] })
    expect(await promptsFor(() => ledger.batch([errand.ping.prepare(), setRoles]))).toBe(1)
    expect(await promptsFor(() => ledger.proposals.approve(id))).toBe(1)
    await until('it is enacted', async () => (await stateOf(id)) === 'enacted')
  })
})

test.each([
  ['1h', 'session'],
  [null, 'session'],
  [{}, 'session.expiresIn'],
  ...['59s', '25h', '1 hour', '3600000', 3600, NaN].map((expiresIn) => [{ expiresIn }, 'session.expiresIn']),
  [{ expiresIn: '1h', contract: ['vault'] }, 'session.contract'],
  ...['vault', [], null, Array(101).fill('a')].map((contracts) => [
    { expiresIn: '1h', contracts },
    'session.contracts',
  ]),
  ...['_proposals', '', '*', {}].map((name) => [{ expiresIn: '1h', contracts: ['a', name] }, 'session.contracts[1]']),
])('the session %j is refused', (session, path) => {
  expect(() => kit.as('alice', { session })).toThrow(expect.objectContaining({ code: 'INVALID_ARGUMENT', path }))
})

test.each(['1m', '24h', 90_000])('a session of %j, with 100 contracts, works', async (expiresIn) => {
  const { vault, wallet } = await walletUser({ expiresIn, contracts: [...Array(99).fill('a'.repeat(64)), 'vault'] })
  for (const text of 'ab') await vault.measure({ text })
  expect(wallet.prompts).toBe(1)
})
