/** The rows of docs/limits.md that take seconds to reach. */
import { beforeAll, describe, expect, test } from '@jest/globals'
import { encodeKey, encodeValue } from '@psephos/core'
import { createEngine } from '../../src/engine/index.js'
import { Voters } from '../../src/runtime/policy/voters.js'
import { build, ledgerWith, openLedger } from './harness.js'

const times = (count, make) => Array.from({ length: count }, (_, at) => make(at))
const cells = (value, options = '{}') =>
  `export default contract({ name: 'cells', state: { cells: table(t.object({ n: ${value} }), ${options}) } })`

test.each([
  ['a narrower schema', cells('t.int({ min: 0 })')],
  ['a new unique index', cells('t.int()', "{ indexes: { n: { on: 'n', unique: true } } }")],
])('rows under %s: 100,000, then INCOMPATIBLE_UPGRADE', async (_, next) => {
  const genesis = (await ledgerWith(cells('t.int()'))).state.rows()
  const rows = times(100_001, (n) => [`cells/cells/${encodeKey(n)}`, encodeValue({ n })])
  expect(await (await openLedger([...genesis, ...rows.slice(1)])).deploy(next)).toBeUndefined()
  const refused = await (await openLedger([...genesis, ...rows])).deploy(next)
  expect(refused).toMatchObject({ reason: 'INCOMPATIBLE_UPGRADE', message: expect.stringContaining('100000') })
})

test('policies over one contract: 16, then TOO_MANY_POLICIES', async () => {
  const [last, ...others] = times(
    17,
    (at) => `export default policy({ name: 'p${at}', governs: ['cells'], require() {} })`,
  )
  const { deploy } = await ledgerWith(cells('t.int()'), ...others)
  expect((await deploy(last)).reason).toBe('TOO_MANY_POLICIES')
})

test('code: 2 MiB, then it neither loads nor builds', async () => {
  const engine = await createEngine()
  const { code } = await build(cells('t.int()'))
  const padded = (bytes) => {
    const room = bytes - Buffer.byteLength(`${code}\n//`)
    return `${code}\n//${'é'.repeat(room >> 1)}${'x'.repeat(room & 1)}`
  }
  expect(engine.load(padded(2 * 2 ** 20)).sizeBytes).toBeGreaterThan(0)
  expect(() => engine.load(padded(2 * 2 ** 20 + 1))).toThrow()
  await expect(build(`globalThis.text = '${'語'.repeat(700_000)}'; ${cells('t.int()')}`)).rejects.toThrow('2097152')
})

test("transactions that wait for a node's voters: 10,000, then it rejects", () => {
  const voters = new Voters([{ name: 'v', governs: ['c'], timeoutMs: 1000, check() {} }], () => 'acme', {
    info() {},
    warn() {},
  })
  const call = { contract: 'c', method: 'm', args: '{}', events: [0, 0], scope: { caller: {}, events: [] } }
  const verdicts = times(10_001, (at) => voters.opinion(`${at}`, [call], { get() {} }).verdict)
  expect(verdicts.slice(-2)).toEqual(['pending', 'reject'])
})

describe('a proposal', () => {
  const DESK = `export default contract({ name: 'desk', state: { rows: table(t.int()) }, methods: {
    ask: method({ text: t.string() }, () => {}),
    give: method({ n: t.int() }, (ctx, { n }) => '語'.repeat(n - 2)),
    write: method({ n: t.int() }, (ctx, { n }) => { while (n--) ctx.state.rows.put(n, n) }),
    emit: method({ n: t.int() }, (ctx, { n }) => { while (n--) ctx.emit('E', n) }) } })`
  const RULES = `export default policy({ name: 'rules', governs: ['desk'], require: () => approvals({ role: 'officer' }) })`
  let ledger
  beforeAll(async () => {
    ledger = await ledgerWith(DESK, RULES)
  })
  const propose = (method, args) => ledger.call('alice@acme', `desk.${method}`, args)
  const details = (id) => ledger.query('officer@acme', '_proposals.details', { id }).result
  const read = (id) => ledger.query('officer@acme', '_proposals.get', { id }).result

  test('arguments: 131,072 characters, then PROPOSAL_TOO_LARGE', () => {
    const ends = [131_072, 131_073].map((n) => propose('ask', { text: '語'.repeat(n - '{"text":""}'.length) }))
    expect(ends).toMatchObject([{ type: 'proposed' }, { reason: 'PROPOSAL_TOO_LARGE' }])
  })

  test('results: the same, before anyone is asked to approve', () => {
    expect(propose('give', { n: 131_073 }).reason).toBe('PROPOSAL_TOO_LARGE')
    const { id } = propose('give', { n: 131_072 })
    ledger.call('officer@acme', '_proposals.approve', { id })
    ledger.call('officer@acme', '_ledger.enact', { id })
    expect(read(id).state).toBe('enacted')
  })

  test.each(['write', 'emit'])('a preview of %s: 100, then it is truncated', (method) => {
    expect([100, 101].map((n) => details(propose(method, { n }).id).preview.truncated)).toEqual([false, true])
  })
})

test('settings that a vote hook reads: 4 Mi characters, and at twice that it rejects', async () => {
  const { call, executor, state } = await ledgerWith(
    "export default contract({ name: 'desk', methods: { ask: method({}, () => {}) } })",
    `export default policy({ name: 'rules', governs: ['desk'], settings: { text: t.string() },
      vote: (ctx) => ctx.settings.text.length > 0 ? approve() : reject('empty') })`,
  )
  const verdicts = [4, 8].map((size) => {
    executor.setSettings('rules', { text: 'x'.repeat(size * 2 ** 20) }, state)
    return call('alice@acme', 'desk.ask').vote.verdict
  })
  expect(verdicts).toEqual(['approve', 'reject'])
})

test('memory: 64 MiB for a call, and 8 MiB left by the top level', async () => {
  const holding = (mib) => `globalThis.held = new Uint8Array(${mib} * 2 ** 20); export default contract({ name: 'heap',
    queries: { take: query({ mib: t.int() }, (_, { mib }) => new Uint8Array(mib * 2 ** 20).length) } })`
  await expect(build(holding(8))).rejects.toThrow('memory limit')
  await build(holding(7))
  const { query } = await ledgerWith(holding(0))
  expect([56, 64].map((mib) => query('alice@acme', 'heap.take', { mib }).reason)).toEqual([undefined, 'OUT_OF_MEMORY'])
})
