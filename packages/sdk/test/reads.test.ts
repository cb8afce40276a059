import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals'
import { decodeEnvelope, encodeEnvelope } from '@psephos/core'
import { FEED, STATUS } from '@psephos/protocol'
import { generateKey, verifyReceipt } from '@psephos/sdk'
import { collect, failure, startNetwork } from './network.js'

const [ALICE, BOB] = ['alice@member-1', 'bob@member-2']
let network, alice, auditor, vault

beforeAll(async () => {
  network = await startNetwork()
  network.keys.stranger = generateKey()
  ;[alice, auditor] = await Promise.all([network.as('alice'), network.as('auditor')])
  vault = alice.contract('vault')
  await vault.mint({ to: ALICE, amount: 1000n })
})
afterEach(() => network.nodes.forEach((node) => (node.lie = undefined)))
afterAll(() => network.stop())

const ticks = (options) => alice.events({ contract: 'vault', name: 'Tick', ...options })
const dataOf = (items) => items.map(({ data }) => data)
const upTo = (count) => Array.from({ length: count }, (_, n) => n)

describe('streams', () => {
  let last
  beforeAll(async () => {
    for (let from = 0; from < 9000; from += 1500) await vault.tick({ from, count: 1500 })
    last = await alice.height()
  })

  test('events come in order with no gap, over many pages, and go on from any cursor', async () => {
    const all = await collect(ticks({ until: last }))
    expect(dataOf(all)).toEqual(upTo(9000))
    for (const at of [0, 1499, 7777, 8999]) {
      expect(await collect(ticks({ from: all[at].cursor, until: last }))).toEqual(all.slice(at + 1))
    }
    expect(() => alice.changes({ from: all[0].cursor })).toThrow('stream of events')
    expect(() => ticks({ from: all[0].cursor.replace(/-[0-9a-f]{12}/, '-000000000000') })).toThrow('another network')
  })

  test("a stream from 'now' waits for what follows, and ends when it is aborted", async () => {
    const aborter = new AbortController()
    await vault.whisper({ to: ALICE, text: 'before' })
    const events = alice.events({ from: 'now', signal: aborter.signal })
    await vault.whisper({ to: ALICE, text: 'after' })
    expect((await events.next()).value).toMatchObject({ name: 'Whispered', data: 'after', caller: ALICE })
    const waiting = events.next()
    aborter.abort()
    expect((await waiting).done).toBe(true)
  })

  test.each([
    ['leaves an event out', (page) => page.entries[0]?.events.pop()],
    [
      'invents an event',
      (page) => page.entries[0]?.events.push([9999, { ...page.entries[0].events[0][1], data: '-1' }]),
    ],
    ['skips a block', (page) => page.next.height++],
  ])('a member that %s is outvoted', async (_, alter) => {
    let lies = 0
    network.nodes[2].lie = (topic, answer) => {
      if (topic !== FEED.name) return
      const page = decodeEnvelope(FEED.answer, answer.body)
      alter(page)
      lies++
      return { ...answer, body: encodeEnvelope(FEED.answer, page) }
    }
    while (lies < 2) expect(dataOf(await collect(ticks({ until: last })))).toEqual(upTo(9000))
  })

  test('a member can neither hide a commit nor alter its result', async () => {
    const { id, result } = await vault.pay({ to: BOB, amount: 1n })
    const denial = { type: 'uncommitted', id, sealedUs: 2 ** 52, deadlineUs: 1, prepared: null, rejection: null }
    for (const alter of [
      () => encodeEnvelope(STATUS.answer, denial),
      (body) => body.replace(`${result}`, '7'),
      () => '[',
    ]) {
      network.nodes[0].lie = (_, answer) => ({ ...answer, body: alter(answer.body) })
      expect(await alice.status(id)).toMatchObject({ receipt: { id, result } })
    }
  })
})

describe('the past', () => {
  const states = []
  const ids = []
  beforeAll(async () => {
    const notes = new Map()
    const write = (key, text) => {
      if (text === undefined) notes.delete(key)
      else notes.set(key, text)
      return vault.write.prepare({ key, text })
    }
    const rounds = [
      () => upTo(150).map((n) => write(`p/${1000 + n}`, 'first')),
      () => upTo(150).map((n) => write(`p/${1000 + n}`, n % 3 === 0 ? undefined : 'second')),
      () => [write('p/1000', 'third'), write('p/', ''), write('p/1149', undefined)],
    ]
    for (const round of rounds) {
      ids.push((await alice.batch(round())).id)
      const rows = [...notes].sort(([a], [b]) => (a < b ? -1 : 1)).map(([key, value]) => ({ key, value }))
      states.push({ at: await alice.height(), rows })
    }
  })

  test('a query at a height sees the state after that block, scans included', async () => {
    for (const { at, rows } of [{ at: 0, rows: [] }, ...states]) {
      expect(await vault.page({ prefix: 'p/' }, { at })).toEqual(rows)
      expect(await vault.page({ prefix: 'p/', limit: 70, reverse: true }, { at })).toEqual(
        rows.toReversed().slice(0, 70),
      )
    }
    expect(await vault.balance({ account: ALICE }, { at: 0 })).toBe(0n)
    expect((await failure(vault.balance({ account: ALICE }, { at: 1e6 }))).code).toBe('NOT_FOUND')
    expect((await failure(vault.pay({ to: BOB, amount: 1n }, { at: 1 }))).path).toBe('at')
  })

  test("history lists a row's every change, awaited or iterated", async () => {
    const changes = await alice.history('vault', 'notes', 'p/1000')
    expect(changes.map(({ id, op, value }) => [id, op, value])).toEqual([
      [ids[0], 'put', 'first'],
      [ids[1], 'delete', undefined],
      [ids[2], 'put', 'third'],
    ])
    const span = { from: changes[1].height, until: changes[1].height }
    expect(await collect(alice.history('vault', 'notes', 'p/1000', span))).toEqual([changes[1]])
  })

  test('the changes from the genesis rebuild the state, and match the blocks, which form a chain', async () => {
    const until = states.at(-1).at
    const changes = await collect(auditor.changes({ contract: 'vault', until }))
    expect(changes[0]).toMatchObject({ height: 0, table: 'books', key: 'founded', value: 'at genesis' })
    const notes = new Map()
    for (const { table, key, value } of changes) if (table === 'notes') notes.set(key, value)
    expect(Object.fromEntries([...notes].filter(([, value]) => value !== undefined))).toEqual(
      Object.fromEntries(states.at(-1).rows.map(({ key, value }) => [key, value])),
    )
    const blocks = await Promise.all(upTo(until).map((n) => auditor.block(n + 1)))
    expect(blocks.map(({ previous }) => previous)).toEqual([
      alice.genesisHash,
      ...blocks.slice(0, -1).map(({ hash }) => hash),
    ])
    expect(blocks.flatMap(({ transactions }) => transactions.flatMap((one) => one.changes))).toEqual(changes.slice(1))
  })
})

describe('who reads what', () => {
  const OVERSEERS = ['auditor', 'officer-4', 'node-5']
  const ENROLLED = ['alice', 'bob', 'clerk', 'mallory', ...OVERSEERS]
  const CLERK = ['clerk', ...OVERSEERS]
  const OWNER = ['alice', ...OVERSEERS]
  let id, at

  beforeAll(async () => {
    await vault.write({ key: BOB, text: 'listed' })
    await vault.write({ key: 'clerk@member-2', text: 'listed for a while' })
    at = await alice.height()
    await vault.write({ key: 'clerk@member-2' })
    id = (await vault.whisper({ to: BOB, text: 'for bob' })).id
    await alice.height()
  })

  const some = async (stream, wanted = () => true) => (await collect(stream)).some(wanted)
  const tablePaths = (table, key, readers) => [
    [`get from ${table}`, (ledger) => ledger.transaction((tx) => tx.table('vault', table).has(key)), readers],
    [`history of ${table}`, (ledger) => some(ledger.history('vault', table, key, { until: at })), readers],
    [
      `changes of ${table}`,
      (ledger) => some(ledger.changes({ contract: 'vault', table, until: at }), (change) => change.key === key),
      readers,
    ],
    [
      `a past get from ${table}`,
      (ledger) => ledger.contract('_ledger').get({ contract: 'vault', table, key }, { at }),
      readers,
    ],
  ]
  const scan = (table) => (ledger) => ledger.transaction((tx) => tx.table('vault', table).scan({ limit: 1 }))
  const whisperedIn = (events) => events.some(({ data }) => data === 'for bob')

  test.each([
    ['a query', (ledger) => ledger.contract('vault').balance({ account: ALICE }), ENROLLED],
    ['a query with allow', (ledger) => ledger.contract('vault').forClerks(), ['clerk']],
    ['a past query with allow', (ledger) => ledger.contract('vault').forClerks({}, { at }), ['clerk']],
    ['a simulated query with allow', (ledger) => ledger.contract('vault').forClerks.simulate(), ['clerk']],
    [
      'a past query that the present no longer allows',
      (ledger) => ledger.contract('vault').forListed({}, { at }),
      ['bob'],
    ],
    ...tablePaths('notes', BOB, ENROLLED),
    ...tablePaths('desk', BOB, CLERK),
    ...tablePaths('balances', ALICE, OWNER),
    ...tablePaths('books', BOB, OVERSEERS),
    ['a scan of desk', scan('desk'), CLERK],
    ['a scan of balances', scan('balances'), OVERSEERS],
    ['all changes', (ledger) => some(ledger.changes({ until: at })), OVERSEERS],
    ['a block', (ledger) => ledger.block(at), OVERSEERS],
    ['status', async (ledger) => (await ledger.status(id)).receipt, OWNER],
    ['a proof', (ledger) => ledger.proof(id), OWNER],
    ['a public event', (ledger) => some(ledger.events({ name: 'Paid', until: at })), ENROLLED],
    [
      'an event for one user',
      async (ledger) => whisperedIn(await collect(ledger.events({ from: at, until: 'now' }))),
      ['bob', ...OVERSEERS],
    ],
    [
      'that event, in a proof',
      async (ledger) => whisperedIn(verifyReceipt(await ledger.proof(id), network.genesis).events),
      OVERSEERS,
    ],
    [
      'that event, in a simulation',
      async (ledger) =>
        whisperedIn((await ledger.contract('vault').whisper.simulate({ to: BOB, text: 'for bob' })).events),
      ['bob', ...OVERSEERS],
    ],
    [
      "an event's caller",
      (ledger) => some(ledger.events({ name: 'Paid', until: at }), ({ caller }) => caller === ALICE),
      OWNER,
    ],
  ])('%s', async (_, read, readers) => {
    const names = [...ENROLLED, 'stranger']
    const isShown = async (name) =>
      Promise.resolve(read(await network.as(name))).then(Boolean, (error) => {
        expect(error.code).toBe('UNAUTHORIZED')
        return false
      })
    const shown = await Promise.all(names.map(isShown))
    expect(names.filter((_, index) => shown[index])).toEqual(names.filter((name) => readers.includes(name)))
  })
})
