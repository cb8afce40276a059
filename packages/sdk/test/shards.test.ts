import { afterAll, beforeAll, describe, expect, test } from '@jest/globals'
import { decodeEnvelope, encodeEnvelope } from '@psephos/core'
import { verifyReceipt } from 'psephos'
import { testLedger } from 'psephos/testing'
import { proofCodec } from '../src/receipts/proof.js'
import { withoutShards } from '../src/sql/shard-names.js'
import purseRules from './contracts/purse-rules.js'
import purse from './contracts/purse.js'
import { collect, failure } from './network.js'

let network, alice, hashes
let names = 0
const fresh = () => `coin-${names++}`

const add = (shard, name, by, ledger = alice) =>
  (shard ? ledger.shard(shard) : ledger).contract('purse').add.prepare({ name, by })
const look = (shard) => alice.shard(shard).contract('purse').look.prepare()
const held = (name, ...shards) =>
  Promise.all(shards.map((shard) => alice.shard(shard).contract('purse').held({ name })))
/** A ledger that knows nothing of the shards yet. */
const anew = (user = 'alice', shard = 'main') => network.shard(shard).as(user, { session: { expiresIn: '1h' } })

beforeAll(async () => {
  const code = { contracts: [purse], policies: [purseRules] }
  network = await testLedger({
    ...code,
    members: ['a', 'b', 'c'],
    users: { 'alice@a': [], 'bob@a': [], 'auditor@c': ['auditor'] },
    shards: { 'the-bonds': { ...code, members: ['a', 'b'] }, side: { ...code, members: ['a', 'c'] } },
  })
  alice = network.as('alice')
  hashes = Object.fromEntries(['main', 'the-bonds', 'side'].map((name) => [name, network.shard(name).genesisHash]))
})
afterAll(() => network.close())

describe("a shard's ledger", () => {
  test('connects on first use, reaches the others, and closes with its parent', async () => {
    const ledger = anew()
    const side = ledger.shard('side')
    expect(() => side.genesisHash).toThrow('ready()')
    const name = fresh()
    const events = side.events({ from: 'now', name: 'Added' })
    expect((await side.contract('purse').add({ name, by: 2n })).result).toBe(2n)
    expect((await events.next()).value.data).toEqual({ by: 2n })
    expect([side.genesisHash, (await side.members.list()).members.length]).toEqual([hashes.side, 2])
    expect(await held(name, 'main', 'side')).toEqual([0n, 2n])
    expect((await side.history('purse', 'coins', name)).map(({ value }) => value)).toEqual([2n])
    expect(ledger.shard('main')).toBe(ledger)
    expect(side.shard('main')).toBe(ledger)
    expect(ledger.shard(hashes.side)).toBe(side)
    expect((await side.shard('the-bonds').ready()).genesisHash).toBe(hashes['the-bonds'])
    await ledger.close()
    expect(await collect(events)).toEqual([])
    for (const closed of [side, ledger.shard('side'), ledger.shard('never')])
      expect((await failure(closed.whoami())).message).toContain('closed')
  })

  test('that is closed leaves its parent open, and can be had again', async () => {
    const ledger = anew()
    await (await ledger.shard('side').ready()).close()
    expect((await ledger.shard('side').whoami()).id).toBe('alice@a')
  })

  test('of an unknown name lists the known', async () => {
    const { code, message } = await failure(alice.shard('bonds').whoami())
    expect([code, message]).toEqual(['INVALID_ARGUMENT', expect.stringMatching(/"bonds".*main, the-bonds, side/)])
    expect(() => alice.shard(undefined)).toThrow('shard: expected a name')
  })
})

describe('a batch', () => {
  test('gives results in the order of its calls, and a certificate of each shard, its own first', async () => {
    const name = fresh()
    const receipt = await alice.batch([add('side', name, 1n), add('', name, 10n), add('side', name, 2n)])
    expect(receipt.result).toEqual([1n, 10n, 3n])
    expect(receipt.parts.map(({ shard, genesisHash, result }) => [shard, genesisHash, result])).toEqual([
      ['main', hashes.main, [10n]],
      ['side', hashes.side, [1n, 3n]],
    ])
    expect(receipt.parts[1].certificate.signers).toEqual(['a', 'c'])
    const fromSide = await alice.shard('side').batch([add('', name, 1n), add('side', name, 1n)])
    expect([fromSide.result, fromSide.parts[0].shard]).toEqual([[11n, 4n], 'side'])
  })

  test("in one other shard is local there, even by the ledger's own name before that is known", async () => {
    const [name, ledger] = [fresh(), anew()]
    const own = await ledger.batch([add('main', name, 1n, ledger), add('', name, 1n, ledger)])
    const other = await ledger.batch([add('side', name, 5n, ledger)])
    expect([own.result, own.parts, other.result, other.parts]).toEqual([[1n, 2n], undefined, [5n], undefined])
    expect((await ledger.status(other.id)).result).toBe(5n)
    expect(verifyReceipt(await ledger.proof(other.id), hashes.side).result).toBe(5n)
    const deadline = other.certificate.time + 1
    await ledger.height().then(() => ledger.height())
    expect((await anew().status({ id: '0'.repeat(64), deadline })).state).toBe('dropped')
    expect((await anew().status({ id: other.id, deadline })).result).toBe(5n)
  })

  test.each([
    [
      'alone in its shard',
      [
        ['', 1n],
        ['', 1n],
        ['side', -4n],
      ],
      2,
    ],
    [
      'second in its shard',
      [
        ['side', 0n],
        ['', 1n],
        ['', 1n],
        ['side', -4n],
      ],
      3,
    ],
  ])('names the shard and the place of a call that fails, %s, and writes nothing', async (_, calls, callIndex) => {
    const name = fresh()
    const error = await failure(alice.batch(calls.map(([shard, by]) => add(shard, name, by))))
    expect(error).toMatchObject({
      code: 'CONTRACT_FAILED',
      reason: 'TOO_FEW',
      data: { missing: 4n },
      shard: 'side',
      callIndex,
    })
    expect(error.message).toMatch(new RegExp(`^side: .*calls\\[${callIndex}\\] \\(purse.add\\)`))
    expect(await held(name, 'main', 'side')).toEqual([0n, 0n])
    expect((await alice.shard('side').status(error.id)).error).toBe(error)
  })

  test("tells of a guest's objection, a wrong argument, and a shard that is down", async () => {
    const name = fresh()
    const rejected = await failure(alice.batch([add('', name, 1n), add('side', 'blocked', 1n)]))
    expect(rejected).toMatchObject({ code: 'POLICY_REJECTED', shard: 'side', reasons: { a: 'it is blocked' } })
    const wrong = await failure(alice.batch([add('', name, 1n), add('side', name, 'x')]))
    expect(wrong).toMatchObject({ code: 'INVALID_ARGUMENT', shard: 'side', callIndex: 1, path: 'by' })
    network.shard('side').stop()
    const down = await failure(alice.batch([add('', name, 1n), add('side', name, 1n)], { timeoutMs: 4000 }))
    network.shard('side').resume()
    expect(down.message).toContain('side')
    expect(await held(name, 'main', 'side')).toEqual([0n, 0n])
  })

  test('discloses only what no outsider would see, unless the shards are named', async () => {
    const seen = async (disclose, ...shards) => (await alice.batch(shards.map(look), { disclose })).result
    expect(await seen(undefined, 'main', 'side')).toEqual([['main'], ['side']])
    expect(await seen(true, 'main', 'side')).toEqual([['main'], ['side', 'main look']])
    expect(await seen(['side'], 'main', 'side')).toEqual([['main', 'side look'], ['side']])
    expect((await failure(seen(true, 'the-bonds', 'side'))).message).toContain('name the shards')
    expect((await failure(seen(['the-bonds'], 'main', 'side'))).message).toContain('no call is in "the-bonds"')
    expect((await failure(seen('main', 'main', 'side'))).path).toBe('disclose')
  })

  test('commits once under an idempotency key, whichever shard is home, and is found from each', async () => {
    const [name, idempotencyKey] = [fresh(), 'once']
    const calls = [add('', name, 1n), add('side', name, 2n)]
    const first = await alice.batch(calls, { idempotencyKey })
    const again = await alice.shard('side').batch(calls, { idempotencyKey })
    expect([again.id, again.result, await held(name, 'main', 'side')]).toEqual([first.id, [1n, 2n], [1n, 2n]])
    for (const other of [[calls[0], add('side', name, 3n)], [calls[0]], [calls[0], add('the-bonds', name, 2n)]])
      expect((await failure(alice.batch(other, { idempotencyKey }))).code).toBe('IDEMPOTENCY_MISMATCH')
    for (const ledger of [anew(), anew('alice', 'side')])
      for (const subject of [first.id, { idempotencyKey }])
        expect(await ledger.status(subject)).toMatchObject({ id: first.id, result: [1n, 2n], hidden: [] })
  })
})

describe('a transaction that was local to another shard', () => {
  let id, deadline
  beforeAll(async () => {
    const receipt = await alice.batch([add('the-bonds', fresh(), 5n)])
    ;[id, deadline] = [receipt.id, receipt.certificate.time + 1]
    for (const shard of Object.keys(hashes)) await alice.shard(shard).height()
    for (const shard of Object.keys(hashes)) await alice.shard(shard).height()
  })

  test('is not called dropped while that shard is silent', async () => {
    network.shard('the-bonds').stop()
    const asked = Promise.all([anew().status({ id, deadline }), failure(anew().proof(id))])
    const [status, unproved] = await asked.finally(() => network.shard('the-bonds').resume())
    expect(status).toEqual({ state: 'unknown', id, unreached: ['the-bonds'] })
    expect(unproved.message).toContain('unless in the-bonds')
    expect(verifyReceipt(await anew().proof(id), hashes['the-bonds']).result).toBe(5n)
  })

  test("is not called dropped because it is another user's, but an outsider's own is", async () => {
    expect((await failure(anew('bob').status({ id, deadline }))).message).toContain("another user's")
    expect((await anew('auditor@c').status({ id: '1'.repeat(64), deadline })).state).toBe('dropped')
  })
})

describe.each(['serializable', 'snapshot'])('a %s transaction', (isolation) => {
  const coins = (tx, shard) => tx.shard(shard).table('purse', 'coins')
  const move = (ledger, name, from, to, onReceipt) =>
    ledger.transaction(
      async (tx) => {
        coins(tx, from).put(name, (await coins(tx, from).get(name)) - 1n)
        coins(tx, to).put(name, (await coins(tx, to).get(name)) + 1n)
      },
      { isolation, onReceipt },
    )

  test('keeps a sum over two shards, for writers and for readers', async () => {
    const name = fresh()
    await alice.batch([add('', name, 50n), add('side', name, 50n)])
    const sum = (tx) =>
      coins(tx, 'main')
        .get(name)
        .then(async (one) => one + (await coins(tx, 'side').get(name)))
    const bySql = 'select a.value + b.value as sum from purse.coins a join side.purse.coins b using (key) where key = ?'
    const parts = []
    const moves = ['alice', 'bob', 'bob'].map((user) =>
      move(network.as(user), name, 'main', 'side', (receipt) => parts.push(receipt.parts.length)),
    )
    const sums = [alice.transaction(sum, { isolation }), alice.sql(bySql, [name]).then(({ rows }) => rows[0].sum)]
    expect(await Promise.all(sums)).toEqual([100n, 100n])
    await Promise.all(moves)
    expect([parts, await held(name, 'main', 'side')]).toEqual([
      [2, 2, 2],
      [47n, 53n],
    ])
  })

  test('that only reads never sees half of a commit that falls between its reads', async () => {
    const name = fresh()
    await alice.batch([add('', name, 5n), add('side', name, 5n)])
    let runs = 0
    const read = async (tx) => {
      const first = await coins(tx, 'main').get(name)
      if (runs++ === 0) await move(network.as('bob'), name, 'main', 'side')
      return [first, await coins(tx, 'side').get(name)]
    }
    expect(await alice.transaction(read, { isolation })).toEqual(isolation === 'snapshot' ? [5n, 5n] : [4n, 6n])
  })

  test('checks a shard that it only read, if it is serializable', async () => {
    const name = fresh()
    let runs = 0
    const copy = async (tx) => {
      const value = (await coins(tx, 'side').get(name)) ?? 0n
      if (runs++ === 0) await alice.batch([add('side', name, 7n)])
      coins(tx, 'main').put(name, value + 1n)
    }
    await alice.transaction(copy, { isolation })
    expect(await held(name, 'main')).toEqual([isolation === 'snapshot' ? 1n : 8n])
  })

  test('commits once under an idempotency key, though a repeat would write in another shard', async () => {
    const name = fresh()
    const body = async (tx) => coins(tx, (await coins(tx, 'main').get(name)) ? 'side' : 'main').put(name, 1n)
    await alice.transaction(body, { isolation, idempotencyKey: name })
    const repeat = await failure(alice.transaction(body, { isolation, idempotencyKey: name }))
    expect([repeat.code, await held(name, 'main', 'side')]).toEqual(['IDEMPOTENCY_MISMATCH', [1n, 0n]])
    await alice.transaction(body, { isolation, idempotencyKey: fresh() })
    expect(await held(name, 'main', 'side')).toEqual([1n, 1n])
  })

  test("sees its own writes under its shard's name, and writes blind to a shard that it has yet to reach", async () => {
    const name = fresh()
    const body = (tx) => {
      coins(tx, 'main').put(name, 3n)
      coins(tx, 'the-bonds').put(name, 4n)
      return tx.table('purse', 'coins').get(name)
    }
    expect(await anew().transaction(body, { isolation })).toBe(3n)
    expect(await held(name, 'main', 'the-bonds')).toEqual([3n, 4n])
  })

  test('writes several shards in SQL', async () => {
    const name = fresh()
    await alice.batch([add('', name, 9n)])
    await alice.transaction(
      async (tx) => {
        await tx.sql('insert into "the-bonds".purse.coins select key, value from main.purse.coins where key = ?', [
          name,
        ])
        await tx.sql('update "the-bonds".purse.coins set value = "the-bonds".purse.coins.value + 1 where key = ?', [
          name,
        ])
        await tx
          .shard('side')
          .sql('insert into purse.coins select * from "the-bonds".purse.coins where key = ?', [name])
        await tx.shard('side').sql('delete from main.purse.coins where key = ?', [name])
      },
      { isolation },
    )
    expect(await held(name, 'main', 'the-bonds', 'side')).toEqual([0n, 10n, 10n])
  })
})

describe('SQL', () => {
  test('tells apart tables of one name, whichever shard asks', async () => {
    const name = fresh()
    await alice.batch([add('', name, 1n), add('side', name, 2n)])
    const text =
      'select purse.coins.value as own, SIDE.purse.coins.value as other from purse.coins, Side.purse.coins using (key) where key = ?'
    expect((await alice.sql(text, [name])).rows).toEqual([{ own: 1n, other: 2n }])
    expect((await alice.shard('side').sql(text, [name])).rows).toEqual([{ own: 2n, other: 2n }])
  })

  test.each([
    ['select * from nowhere.purse.coins', {}, 'no shard is named "nowhere"'],
    ['select * from the-bonds.purse.coins', {}, 'double quotes'],
    ['select * from side.purse.coins', { at: 0 }, "a height is one shard's"],
  ])('refuses %s %j', async (text, options, cause) => {
    expect(await failure(alice.sql(text, [], options))).toMatchObject({
      code: 'INVALID_ARGUMENT',
      message: expect.stringContaining(cause),
    })
  })

  test.each([
    ['select c.t.x, (c.t.y) from s.c1.t, (s.c2.t join [s].`c3`.t on c.t.x) where c.t.x in (c.t.y, c.t.z)', 'c1 c2 c3'],
    ['select 1 from (select c.t.x, c.t.y from s.c1.t), s . /* . */ "c""2" . t order by c.t.x, c.t.y', 'c1 c"2'],
    ["select c.t.x is distinct from c.t.y, 's.c.t', s.c1.t.x from json_each(c.t.x, c.t.y)", 'c1'],
    ['update or fail s.c1.t set x = c.t.x, y = c.t.y from s.c2.t returning c.t.x, c.t.y', 'c1 c2'],
    ['insert into s.c1.t (a, b) values (c.t.x, c.t.y), (c.t.x, 1)', 'c1'],
  ])('finds the names that have a shard in: %s', (text, expected) => {
    const plain = withoutShards(text)
    expect([[...plain.contracts.values()].join(' '), plain.text.length]).toEqual([expected, text.length])
  })
})

describe('a proof', () => {
  let id, proof
  const shown = ({ parts }) => parts.map((part) => (part.isHidden ? `hidden ${part.calls?.length ?? 0}` : part.result))
  beforeAll(async () => {
    const name = fresh()
    ;({ id } = await alice.batch([add('', name, 1n), add('the-bonds', name, 2n)], { disclose: true }))
    proof = await alice.proof(id)
  })

  test('shows each part whose genesis is given, and no other', () => {
    const both = verifyReceipt(JSON.stringify(proof), [hashes['the-bonds'], hashes.side, hashes.main])
    expect([both.id, both.result, shown(both)]).toEqual([id, [1n, 2n], [[1n], [2n]]])
    expect(both.calls.map(({ shard, args }) => [shard, args.by])).toEqual([
      [hashes.main, 1n],
      [hashes['the-bonds'], 2n],
    ])
    expect(shown(verifyReceipt(proof, hashes.main))).toEqual([[1n], 'hidden 0'])
    expect(shown(verifyReceipt(proof, hashes['the-bonds']))).toEqual(['hidden 1', [2n]])
    expect(() => verifyReceipt(proof, hashes.side)).toThrow('another network')
    expect(() => verifyReceipt({ ...proof, parts: [] }, hashes['the-bonds'])).toThrow('another network')
    expect(() => verifyReceipt(proof, [])).toThrow('genesis')
  })

  test('and a status hold nothing of a shard that their reader is outside', async () => {
    const outsider = network.as('auditor@c')
    expect(await outsider.status(id)).toMatchObject({ result: [1n], hidden: ['the-bonds'], unreached: [] })
    const own = await outsider.proof(id)
    expect([own.parts, shown(verifyReceipt(own, Object.values(hashes)))]).toEqual([[], [[1n], 'hidden 0']])
  })

  test("of a guest's part needs no answer from home", async () => {
    const name = fresh()
    const { id } = await alice.shard('side').batch([add('side', name, 1n), add('the-bonds', name, 2n)])
    const reader = network.shard('the-bonds').as('auditor@b')
    expect(await reader.status(id)).toMatchObject({ result: [2n], hidden: ['side'] })
    network.shard('side').stop()
    const own = await reader.proof(id).finally(() => network.shard('side').resume())
    expect(shown(verifyReceipt(own, hashes['the-bonds']))).toEqual(['hidden 0', [2n]])
  })

  test('and a status tell a shard that is silent from one that refuses', async () => {
    network.shard('the-bonds').stop()
    const asked = Promise.all([alice.status(id), alice.proof(id)])
    const [status, partial] = await asked.finally(() => network.shard('the-bonds').resume())
    expect(status).toMatchObject({ result: [1n], hidden: [], unreached: ['the-bonds'] })
    expect([partial.unreached, proof.unreached]).toEqual([['the-bonds'], undefined])
    expect(shown(verifyReceipt(partial, Object.values(hashes)))).toEqual([[1n], 'hidden 0'])
  })

  test("fails with a part that is altered, unsealed or another transaction's", async () => {
    const whole = decodeEnvelope(proofCodec, proof.parts[0])
    const { receipt, inclusion } = whole.evidence
    const edited = (change) => encodeEnvelope(proofCodec, { ...whole, evidence: { ...whole.evidence, ...change } })
    const other = await alice.proof((await alice.batch([look('main'), look('the-bonds')])).id)
    for (const part of [
      edited({
        receipt: { ...receipt, opening: { ...receipt.opening, outcome: { type: 'returned', results: ['3'] } } },
      }),
      edited({ inclusion: null }),
      edited({ inclusion: { ...inclusion, block: { ...inclusion.block, seal: [] } } }),
      other.parts[0],
      'junk',
      7,
    ])
      expect(() => verifyReceipt({ ...proof, parts: [part] }, Object.values(hashes))).toThrow('does not hold')
  })
})
