import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals'
import { connect, generateKey, PsephosError, verifyReceipt } from '@psephos/sdk'
import { until } from '../../../test/cluster/wait.js'
import { failure, startNetwork } from './network.js'

const [ALICE, BOB] = ['alice@member-1', 'bob@member-2']
let network, alice, bob, vault

beforeAll(async () => {
  network = await startNetwork()
  ;[alice, bob] = await Promise.all([network.as('alice'), network.as('bob')])
  vault = alice.contract('vault')
  await vault.mint({ to: ALICE, amount: 1_000_000n })
})
afterAll(() => network.stop())

const balanceOf = (account) => vault.balance({ account })

describe('calls', () => {
  test('a call gives a receipt with its result and its certificate, and a query sees it', async () => {
    const held = await balanceOf(ALICE)
    const receipt = await vault.pay({ to: 'new@member-2', amount: 5n })
    expect(receipt).toMatchObject({ id: expect.stringMatching(/^[0-9a-f]{64}$/), result: held - 5n, dissent: [] })
    expect(receipt.certificate.signers.length).toBeGreaterThanOrEqual(receipt.certificate.path === 'fast' ? 6 : 5)
    expect(receipt.certificate.votes[0]).toMatchObject({ vote: 'commit', digest: receipt.certificate.digest })
    expect(await balanceOf('new@member-2')).toBe(5n)
  })

  test('one member against is dissent, and three are a rejection with their reasons', async () => {
    const seen = await until('a driver sees the dissent', async () => {
      const receipt = await vault.pay({ to: 'one@member-1', amount: 1n })
      return receipt.dissent.length > 0 && receipt
    })
    expect(seen.dissent).toEqual([{ member: 'member-1', reason: expect.stringContaining('blocked here') }])
    expect(seen.certificate.path).toBe('slow')
    const error = await failure(vault.pay({ to: 'all@member-1', amount: 1n }))
    expect(error).toBeInstanceOf(PsephosError)
    expect(error.code).toBe('POLICY_REJECTED')
    expect(Object.keys(error.reasons)).toEqual(['member-1', 'member-2', 'member-3'])
    expect(await alice.status(error.id)).toMatchObject({ state: 'rejected' })
  })

  test("a contract's failure carries its reason and data, and is on the ledger", async () => {
    const error = await failure(bob.contract('vault').pay({ to: ALICE, amount: 10n ** 30n }))
    expect(error).toMatchObject({ code: 'CONTRACT_FAILED', reason: 'INSUFFICIENT_FUNDS', data: { held: 0n } })
    expect(await bob.status(error.id)).toMatchObject({ state: 'failed', error: { reason: 'INSUFFICIENT_FUNDS' } })
    const proof = await bob.proof(error.id)
    expect(() => verifyReceipt(proof, network.genesis)).toThrow('INSUFFICIENT_FUNDS')
  })

  test.each([
    ['a wrong type', () => vault.pay({ to: BOB, amount: 5 }), { path: 'amount' }],
    ['what cannot be stored', () => vault.pay({ to: new Date(), amount: 5n }), { path: 'to' }],
    ['an unknown method', () => vault.play({}), { message: expect.stringContaining('pay') }],
    ['an unknown contract', () => alice.contract('safe').pay({}), { message: expect.stringContaining('vault') }],
    [
      'a misspelt option',
      () => vault.pay({ to: BOB, amount: 1n }, { idempotencykey: 'x' }),
      { path: 'idempotencykey' },
    ],
    ['an empty key', () => vault.pay({ to: BOB, amount: 1n }, { idempotencyKey: '' }), { path: 'idempotencyKey' }],
    ['a timeout of zero', () => vault.pay({ to: BOB, amount: 1n }, { timeoutMs: 0 }), { path: 'timeoutMs' }],
    ['an empty batch', () => alice.batch([]), { path: 'calls' }],
    [
      'a deadline in seconds',
      () => alice.status({ id: 'ab'.repeat(32), deadline: Date.now() / 1000 }),
      { path: 'deadline' },
    ],
    ['a stream of an unknown contract', () => alice.events({ contract: 'safe' }).next(), { path: 'contract' }],
    ['a malformed id', () => alice.status('abc'), { path: 'id' }],
    ['no network', () => connect({ signer: generateKey() }), { message: expect.stringContaining('profile') }],
    [
      'a signer not awaited',
      () => connect({ profile: network.profile, signer: Promise.resolve() }),
      { path: 'signer' },
    ],
  ])('%s is INVALID_ARGUMENT', async (_, act, expected) => {
    expect(await failure(act())).toMatchObject({ code: 'INVALID_ARGUMENT', ...expected })
  })

  test('an idempotency key pays once, also when used at once, and refuses another call', async () => {
    const pay = (amount) => vault.pay({ to: 'once@member-2', amount }, { idempotencyKey: 'invoice' })
    const receipts = [...(await Promise.all([pay(7n), pay(7n), pay(7n)])), await pay(7n)]
    expect(new Set(receipts.map(({ id }) => id)).size).toBe(1)
    expect(await balanceOf('once@member-2')).toBe(7n)
    expect(await failure(pay(8n))).toMatchObject({ code: 'IDEMPOTENCY_MISMATCH', id: receipts[0].id })
    expect(await alice.status({ idempotencyKey: 'invoice' })).toMatchObject({ receipt: { id: receipts[0].id } })
    expect(await bob.status({ idempotencyKey: 'invoice' })).toEqual({ state: 'unknown' })
  })

  test('a batch commits all its calls or none', async () => {
    const pay = (amount) => vault.pay.prepare({ to: 'batch@member-2', amount })
    expect((await alice.batch([pay(1n), vault.measure.prepare({ text: 'abc' })])).result).toEqual([
      expect.any(BigInt),
      3,
    ])
    expect((await alice.batch([vault.measure.prepare({ text: 'ab' })])).result).toEqual([2])
    expect((await failure(alice.batch([pay(1n), pay(10n ** 30n)]))).code).toBe('CONTRACT_FAILED')
    expect(await balanceOf('batch@member-2')).toBe(1n)
  })

  test('simulate shows the result and events, and changes nothing', async () => {
    const args = { to: 'sim@member-2', amount: 3n }
    expect(await vault.pay.simulate(args)).toEqual({
      result: (await balanceOf(ALICE)) - 3n,
      events: [{ contract: 'vault', name: 'Paid', data: args }],
      needsApproval: false,
      members: [],
    })
    expect(await balanceOf(args.to)).toBe(0n)
    expect((await vault.release.simulate({ note: 'a' })).needsApproval).toBe(true)
    expect((await vault.needsSixth.simulate()).members).toEqual(['member-6'])
    expect((await failure(vault.pay.simulate({ ...args, amount: 10n ** 30n }))).reason).toBe('INSUFFICIENT_FUNDS')
  })

  test('an outside signer is asked once for each call, however many retries follow', async () => {
    let asked = 0
    const { publicKey, sign } = network.keys.alice
    const wallet = await network.open({
      profile: network.profile,
      signer: { publicKey, sign: async (bytes) => (asked++, sign(bytes)) },
    })
    asked = 0
    const crowd = Array.from({ length: 20 }, () => vault.pay({ to: 'hot@member-2', amount: 1n }))
    await Promise.all([wallet.contract('vault').pay({ to: 'hot@member-2', amount: 1n }), ...crowd])
    expect(asked).toBe(1)
    expect(await balanceOf('hot@member-2')).toBe(21n)

    const signer = { publicKey, sign: () => Promise.reject(new Error('declined')) }
    const declining = await network.open({ profile: network.profile, signer })
    expect((await failure(declining.contract('vault').pay({ to: BOB, amount: 1n }))).code).toBe('SIGNER_FAILED')
  })

  test("a signer that claims another's public key gets nothing from sharing a process with it", async () => {
    const signer = { publicKey: network.keys.alice.publicKey, sign: network.keys.bob.sign }
    const impostor = await network.open({ profile: network.profile, signer })
    const error = await failure(impostor.contract('vault').pay({ to: 'claimed@member-2', amount: 1n }))
    expect(error).toMatchObject({ code: 'SIGNER_FAILED', message: expect.stringContaining('does not match') })
    expect(await balanceOf('claimed@member-2')).toBe(0n)
  })

  test('a closed ledger sends nothing, and leaves the others of its process working', async () => {
    const second = await network.as('alice')
    await second.close()
    expect((await failure(second.contract('vault').pay({ to: BOB, amount: 1n }))).code).toBe('UNAVAILABLE')
    expect((await alice.whoami()).id).toBe(ALICE)
  })
})

describe('status', () => {
  test('a call that is abandoned in flight is unknown, then found, and a repeat does not pay twice', async () => {
    const aborter = new AbortController()
    const args = { to: 'late@member-2', amount: 4n }
    const sent = await vault.pay.submit(args, { idempotencyKey: 'late', signal: aborter.signal })
    aborter.abort()
    expect(await failure(sent.wait())).toMatchObject({ code: 'OUTCOME_UNKNOWN', id: sent.id })
    const status = await until('it is sealed', () => alice.status(sent.id).then((now) => now.state === 'sealed' && now))
    expect(status).toMatchObject({ receipt: { id: sent.id }, height: expect.any(Number) })
    expect((await vault.pay(args, { idempotencyKey: 'late' })).id).toBe(sent.id)
    expect(await balanceOf(args.to)).toBe(4n)
  })

  test('an id that no member has seen is dropped only once its deadline is sealed', async () => {
    const id = 'ab'.repeat(32)
    expect((await alice.status(id)).state).toBe('unknown')
    expect((await alice.status({ id, deadline: Date.now() + 60_000 })).state).toBe('pending')
    const deadline = Date.now()
    await until('it is dropped', async () => (await alice.status({ id, deadline })).state === 'dropped')
  })

  test('to anyone but its driver, a rejection is final only past its deadline', async () => {
    const auditor = await network.as('auditor')
    const reject = (timeoutMs) => failure(vault.pay({ to: 'all@member-1', amount: 1n }, { timeoutMs }))
    const [long, short] = [await reject(60_000), await reject(1500)]
    const status = await until('it is final', () => auditor.status(short.id).then((now) => now.error && now))
    expect(status).toMatchObject({ state: 'rejected', error: { reasons: short.reasons } })
    expect((await auditor.status(long.id)).state).toBe('pending')
  })

  test('status and a repeat follow a proposal to its end', async () => {
    const release = () => vault.release({ note: 'funds' }, { idempotencyKey: 'release' })
    const { code, proposalId: id } = await failure(release())
    expect(code).toBe('NEEDS_APPROVAL')
    expect(await alice.status(id)).toMatchObject({ state: 'proposed', proposalId: id })
    expect(await failure(release())).toMatchObject({ code: 'NEEDS_APPROVAL', proposalId: id })
    await (await network.as('officer-2')).contract('_proposals').approve({ id })
    await (await network.as('node-1')).contract('_ledger').enact({ id })
    expect(await alice.status(id)).toMatchObject({ state: 'committed', result: 'released funds' })
    expect(await release()).toMatchObject({ id, result: 'released funds' })
  })
})

describe('proofs', () => {
  test('a proof verifies offline from the genesis in any form, and names no other transaction', async () => {
    const [mine, other] = await Promise.all([
      vault.pay({ to: 'proof@member-2', amount: 9n }),
      bob.contract('vault').write({ key: 'unrelated-key', text: 'unrelated-text' }),
    ])
    expect(verifyReceipt(await alice.proof(mine.id), network.genesis).id).toBe(mine.id)
    const proof = JSON.parse(JSON.stringify(await alice.proof(mine.id, { sealed: true })))
    const file = { format: 'psephos-genesis', version: 1, genesis: network.genesis, state: [] }
    const saved = `\ufeff${JSON.stringify(file, undefined, 2).replaceAll('\n', '\r\n')}`
    const path = join(network.dir, 'genesis.json')
    await writeFile(path, saved)
    for (const genesis of [file, saved, Buffer.from(saved), path, network.profile, alice.genesisHash.toUpperCase()]) {
      expect(verifyReceipt(proof, genesis)).toMatchObject({
        id: mine.id,
        callerKey: alice.publicKey,
        result: mine.result,
        calls: [{ contract: 'vault', method: 'pay', args: { to: 'proof@member-2', amount: 9n } }],
        events: [{ name: 'Paid' }],
        height: (await alice.status(mine.id)).height,
      })
    }
    expect(proof.evidence).not.toMatch(new RegExp(`unrelated|${other.id}|${bob.publicKey}`))
  })

  test('a proof with any one character changed never verifies as anything else', async () => {
    const { id } = await vault.pay({ to: BOB, amount: 1n })
    const proof = await alice.proof(id, { sealed: true })
    const genuine = verifyReceipt(proof, network.genesis)
    let refused = 0
    for (let at = 0; at < proof.evidence.length; at += 7) {
      const evidence =
        proof.evidence.slice(0, at) + (proof.evidence[at] === '1' ? '2' : '1') + proof.evidence.slice(at + 1)
      let verified
      try {
        verified = verifyReceipt({ ...proof, evidence }, network.genesis)
      } catch (error) {
        expect(error.code).toBe('INVALID_PROOF')
        refused++
      }
      if (verified) expect(verified).toEqual(genuine)
    }
    expect(refused).toBeGreaterThan(proof.evidence.length / 8)
    expect(() => verifyReceipt(proof, { ...network.genesis, name: 'other' })).toThrow('another network')
    expect(() => verifyReceipt({ ...proof, id: 'cd'.repeat(32) }, network.genesis)).toThrow('did not sign')
    expect((await failure(alice.proof('cd'.repeat(32)))).code).toBe('NOT_FOUND')
  })
})

describe('secrets', () => {
  test('only the recipients can read a secret, and its length hides its size', async () => {
    const price = await alice.encrypt(123456789n, { to: [ALICE, BOB] })
    await vault.quote({ item: 'ore', price })
    const stored = await vault.price({ item: 'ore' })
    expect([await alice.decrypt(stored), await bob.decrypt(stored)]).toEqual([123456789n, 123456789n])
    const officer = await network.as('officer-1')
    expect((await failure(officer.decrypt(stored))).code).toBe('UNAUTHORIZED')
    expect(await officer.decrypt(stored, { key: network.keys.bob })).toBe(123456789n)
    expect((await alice.encrypt(1n, { to: [BOB] })).ciphertext.length).toBe(price.ciphertext.length)
    stored.ciphertext[40] ^= 1
    expect((await failure(bob.decrypt(stored))).code).toBe('UNAUTHORIZED')
    expect(await failure(alice.encrypt(1n, { to: [BOB, 'nobody@member-1'] }))).toMatchObject({ path: 'to[1]' })
  })
})

describe('interactive transactions', () => {
  test('no phantom slips into a scanned index', async () => {
    const book = (seat) =>
      alice.transaction(async (tx) => {
        const seats = tx.table('vault', 'seats')
        const { rows } = await seats.by('room').scan({ prefix: 'hall' })
        if (rows.length < 3) seats.put(seat, { room: 'hall' })
        return rows.length < 3
      })
    expect((await Promise.all([1, 2, 3, 4, 5, 6, 7, 8].map(book))).filter(Boolean)).toHaveLength(3)
  })

  test('an error that rests on a torn read is not surfaced, and a true one is, with no writes', async () => {
    const setBoth = (text) =>
      bob.transaction((tx) => ['left', 'right'].forEach((key) => tx.table('vault', 'notes').put(key, text)))
    await setBoth('old')
    let runs = 0
    const error = await failure(
      alice.transaction(async (tx) => {
        const notes = tx.table('vault', 'notes')
        const left = await notes.get('left')
        if (runs++ === 0) await setBoth('new')
        notes.put('never', 'written')
        throw new Error(`${left} ${await notes.get('right')}`)
      }),
    )
    expect([error.message, runs]).toEqual(['new new', 2])
    expect(await vault.page({ prefix: 'never' })).toEqual([])
  })

  test('scans show its own writes, page by page, as the ledger does after the commit', async () => {
    const fill = (tx) => [...'acegi'].forEach((letter) => tx.table('vault', 'notes').put(`own/${letter}`, 'old'))
    await alice.transaction(fill)
    const seen = await alice.transaction(async (tx) => {
      const { notes } = tx.tables('vault')
      for (const letter of 'ac') notes.delete(`own/${letter}`)
      for (const key of ['own/b', 'own/e', 'own/z', 'outside']) notes.put(key, 'new')
      const walk = async (reverse, after) => {
        const { rows, next } = await notes.scan({ prefix: 'own/', limit: 2, reverse, after })
        return next === undefined ? rows : [...rows, ...(await walk(reverse, next))]
      }
      return [await walk(false), await walk(true)]
    })
    expect(seen).toEqual([await vault.page({ prefix: 'own/' }), await vault.page({ prefix: 'own/', reverse: true })])
    expect(seen[0].map(({ key }) => key.at(-1)).join('')).toBe('begiz')
  })

  test('a table that is not open cannot be written', async () => {
    const error = await failure(alice.transaction((tx) => tx.table('vault', 'balances').put(ALICE, 1n)))
    expect(error.code).toBe('UNAUTHORIZED')
  })
})
