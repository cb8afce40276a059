import { readFileSync } from 'node:fs'
import { gunzipSync } from 'node:zlib'
import { describe, expect, test } from '@jest/globals'
import { build, genesisWith, ledgerWith, openLedger } from './harness.js'
import { ACT, SWALLOWED, SWALLOWER } from './swallowing.js'

/** `CARELESS_TOP + SWALLOWER`, as `psephos contract build` of 0.1.0 made it. */
const old = JSON.parse(gunzipSync(readFileSync(new URL('swallower-0.1.0.json.gz', import.meta.url))).toString())
const cases = Object.entries(SWALLOWED).map(([how, [, reason]]) => [how, reason])

describe.each([
  ['this release', await build(SWALLOWER)],
  ['0.1.0', old],
])('a contract built by %s', (_, artifact) => {
  const opened = genesisWith([artifact]).then(openLedger)

  test.each(cases)('%s ends a method and a query with %s', async (how, reason) => {
    const ledger = await opened
    expect(ledger.call('alice@acme', 'swallower.go', { how })).toMatchObject({ reason, writes: [], events: [] })
    expect(ledger.query('alice@acme', 'swallower.look', { how })).toMatchObject({ type: 'failed', reason })
  })

  test('does as a part of a spanning transaction what it does alone', async () => {
    const { batch } = await opened
    const linked = [{ id: 'ab', shard: 'cash', caller: 'cd', contract: 'coin', method: 'pay', args: '{}' }]
    const go = (more) => batch('alice@acme', [['swallower.go', { how: 'harmless' }]], 'ef', more)
    expect(go({ linked })).toEqual({ ...go(), type: 'returned' })
  })

  test('the failure keeps its data and its line', async () => {
    const go = async (how) => (await opened).call('alice@acme', 'swallower.go', { how })
    const line = expect.stringMatching(/main\.ts:\d+\)$/m)
    expect(await go('caught')).toMatchObject({ data: { n: 1n }, message: line })
    expect((await go('asyncThrow')).message).toMatch(/lost \(main\.ts:\d+\)$/m)
    expect((await go('formats')).message).toMatch(/toLocaleString is not available in the sandbox \(main\.ts:\d+\)$/m)
    expect(await go('harmless')).toMatchObject({ type: 'returned' })
  })
})

const plain = `export default contract({ name: 'plain', methods: { go: method({ how: t.string(), hook: t.string() }, () => {}) } })`
const governed = await ledgerWith(
  plain,
  `${ACT} export default policy({ name: 'rules', governs: ['plain'], state: { rows: table(t.unknown()) },
    require(ctx, tx) { if (tx.args.hook === 'require') act(ctx, tx.args.how) },
    vote(ctx, tx) { if (tx.args.hook === 'vote') act(ctx, tx.args.how); return approve() } })`,
)

test.each(cases)('%s in a policy forbids, or rejects', (how, reason) => {
  const go = (hook) => governed.call('alice@acme', 'plain.go', { how, hook })
  expect(go('require')).toMatchObject({ kind: 'forbidden', reason })
  expect(go('vote').vote.verdict).toBe('reject')
  expect(go('neither').vote.verdict).toBe('approve')
})

test.each(['caught', 'asyncThrow', 'afterAwait'])('%s in a migration refuses the upgrade', async (how) => {
  const next = `${ACT} export default contract({ name: 'plain', version: 2, migrate: (ctx) => act(ctx, '${how}') })`
  expect(await governed.deploy(next)).toMatchObject({ reason: SWALLOWED[how][1] })
})

test.each([
  [`try { fail('NOT_SET_UP') } catch {}`, /NOT_SET_UP \(main\.ts:1\)/],
  [`(async () => { throw new Error('lost') })()`, /lost \(main\.ts:1\)/],
  [`Promise.resolve().then(() => {})`, /left work in a promise/],
])('a top level with %s does not build', (top, message) => expect(build(`${top}; ${plain}`)).rejects.toThrow(message))
