import { chmodSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { request } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals'
import { Validator } from '@seriousme/openapi-schema-validator'
import { verifyReceipt } from 'psephos'
import { testLedger } from 'psephos/testing'
import { startServer } from '../src/serve/server.js'
import { keptToken } from '../src/serve/tokens.js'

const file = (path) => fileURLToPath(new URL(path, import.meta.url))
const HUGE = '123456789012345678901234567890'

let ledger
let server
const faults = []
beforeAll(async () => {
  ledger = await testLedger({
    contracts: [file('../../sdk/test/contracts/vault.ts'), file('contracts/shapes.ts')],
    policies: [file('../../sdk/test/contracts/vault-rules.ts'), file('contracts/shapes-rules.ts')],
    members: 1,
    users: { 'alice@member-1': [], 'bob@member-1': [] },
    settings: { 'member-1': { 'vault-rules': { blocked: ['eve@member-1'] } } },
  })
  const session = { expiresIn: '24h' }
  const served = ['alice', 'bob'].map((token) => ({ token, ledger: ledger.as(token, { session }) }))
  const options = { host: '127.0.0.1', port: 0, names: ['Ledger.test:80'], onFault: (line) => faults.push(line) }
  server = await startServer(served, options)
})
afterAll(async () => {
  await server.close()
  await ledger.close()
  expect(faults).toEqual([])
})

function open(path, body = undefined, headers = {}) {
  const all = Object.entries({ authorization: 'Bearer alice', ...headers }).filter(([, value]) => value !== undefined)
  const options = { method: body === undefined ? 'GET' : 'POST', headers: Object.fromEntries(all) }
  const raw = typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body)
  return new Promise((resolve, reject) =>
    request(server.url + path, options, resolve)
      .on('error', reject)
      .end(raw),
  )
}

async function ask(path, body = undefined, headers = {}) {
  const response = await open(path, body, headers)
  const answer = JSON.parse(await text(response))
  if (response.statusCode !== 200) {
    expect(response.headers['content-type']).toMatch(/^application\/problem\+json/)
    expect(answer).toMatchObject({ status: response.statusCode, title: response.statusMessage })
  }
  return answer
}

const vault = (name, body, headers = {}) => ask(`/v1/contracts/vault/${name}`, body, headers)
const AS_BOB = { authorization: 'bearer bob' }

describe('calls', () => {
  test('commit once for an idempotency key, keep large integers exact, and can be proved', async () => {
    const mint = { to: 'alice@member-1', amount: HUGE }
    const first = await vault('mint', mint, { 'idempotency-key': 'a "key"' })
    expect(first).toMatchObject({ result: null, receipt: { dissent: [], certificate: { signers: ['member-1'] } } })
    expect((await vault('mint', mint, { 'idempotency-key': '"a \\"key\\""' })).id).toBe(first.id)
    expect(await vault('mint', { ...mint, amount: 1 }, { 'idempotency-key': 'a "key"' })).toMatchObject({
      status: 422,
      code: 'IDEMPOTENCY_MISMATCH',
      id: first.id,
    })
    expect(await vault('balance', { account: mint.to }, { 'idempotency-key': 'any' })).toEqual({ result: HUGE })
    expect(await vault('balance?at=0', { account: mint.to })).toEqual({ result: '0' })

    const proof = await ask(`/v1/transactions/${first.id}/proof?sealed=true`)
    expect(verifyReceipt(proof, ledger.genesisHash).calls[0].args.amount).toBe(BigInt(HUGE))
    const status = await ask(`/v1/transactions/${first.id}`)
    expect(status).toMatchObject({ state: 'sealed', id: first.id, receipt: first.receipt })
    expect(await ask('/v1/transactions?idempotencyKey=a+%22key%22')).toEqual(status)
  })

  test('each token acts as its own key', async () => {
    expect((await ask('/v1/whoami', undefined, AS_BOB)).id).toBe('bob@member-1')
    const failed = await vault('pay', { to: 'alice@member-1', amount: '5' }, AS_BOB)
    const problem = { status: 422, code: 'CONTRACT_FAILED', reason: 'INSUFFICIENT_FUNDS', data: { held: '0' } }
    expect(failed).toMatchObject(problem)
    expect(await ask(`/v1/transactions/${failed.id}`, undefined, AS_BOB)).toMatchObject({ error: problem })
    expect(await ask(`/v1/transactions/${failed.id}/proof`)).toMatchObject({ status: 403, code: 'UNAUTHORIZED' })
  })

  test('a batch commits whole or not at all, and a simulation not at all', async () => {
    const call = (method, amount) => ({ contract: 'vault', method, args: { to: 'bob@member-1', amount } })
    const batch = (...calls) => ask('/v1/batch', { calls }, AS_BOB)
    expect(await batch(call('mint', '7'), call('pay', '8'))).toMatchObject({ code: 'CONTRACT_FAILED' })
    expect(await batch(call('mint', '7'), call('pay', 'x'))).toMatchObject({
      status: 400,
      path: 'calls[1].args.amount',
    })
    expect((await batch(call('mint', '7'), call('pay', '2'))).result).toEqual([null, '5'])
    expect(await vault('pay/simulate', { to: 'alice@member-1', amount: '1' }, AS_BOB)).toMatchObject({ result: '6' })
    expect(await vault('balance', { account: 'bob@member-1' })).toEqual({ result: '7' })
    expect(await batch(...Array(1001).fill(call('mint', '1')))).toMatchObject({ code: 'LIMIT_EXCEEDED' })
  })

  test('SQL keeps large integers exact, reads only what the user may, and writes nothing', async () => {
    await ledger
      .as('alice')
      .contract('shapes')
      .keep({ value: BigInt(HUGE) })
    const sql = 'select value, value + 1 as next from shapes.kept where value > ?'
    const found = { columns: ['value', 'next'], rows: [{ value: HUGE, next: `${BigInt(HUGE) + 1n}` }] }
    expect(await ask('/v1/sql', { sql, parameters: [`${BigInt(HUGE) - 1n}`] })).toEqual(found)
    expect((await ask('/v1/sql', { sql, parameters: [HUGE] })).rows).toEqual([])
    expect((await ask('/v1/sql?at=0', { sql, parameters: [0] })).rows).toEqual([])
    expect(await ask('/v1/sql', { sql: 'select * from vault.books' })).toMatchObject({ status: 403 })
    expect(await ask('/v1/sql', { sql: 'delete from vault.notes' })).toMatchObject({ status: 400 })
  })

  test('a rejection and a proposal are no success', async () => {
    await vault('mint', { to: 'alice@member-1', amount: '1' })
    const rejected = { status: 422, code: 'POLICY_REJECTED', reasons: { 'member-1': 'blocked here' } }
    expect(await vault('pay', { to: 'eve@member-1', amount: '1' })).toMatchObject(rejected)
    const parked = await vault('release', { note: 'now' })
    expect(parked).toMatchObject({ status: 409, code: 'NEEDS_APPROVAL', proposalId: parked.id })
  })

  test("a secret has its field's type, and opens for its recipients alone", async () => {
    const plain = { field: 'vault.quote.price', value: HUGE, to: ['bob@member-1'] }
    await vault('quote', { item: 'bolt', price: (await ask('/v1/encrypt', plain)).secret })
    const { result: secret } = await vault('price', { item: 'bolt' })
    expect(await ask('/v1/decrypt', { secret }, AS_BOB)).toEqual({ value: HUGE })
    expect(await ask('/v1/decrypt', { secret })).toMatchObject({ status: 403 })
    const shared = await ask('/v1/share', { secret, to: [{ member: 'member-1' }] }, AS_BOB)
    expect(await ask('/v1/decrypt', shared)).toEqual({ value: HUGE })
    const bob = ledger.as('bob')
    expect(await bob.decrypt(await bob.contract('vault').price({ item: 'bolt' }))).toBe(BigInt(HUGE))
    expect(await ask('/v1/encrypt', { ...plain, field: 'vault.quote.item' })).toMatchObject({ path: 'field' })
  })

  test.each([
    ['a BOM and CRLF', '\ufeff{\r\n"text":"é"}\r\n', {}],
    ["curl's content type", '{"text":"é"}', { 'content-type': 'application/x-www-form-urlencoded' }],
    ['a charset', '{"text":"é"}', { 'content-type': 'application/json; charset=UTF-8' }],
  ])('a body with %s is read', async (_, body, headers) => {
    expect((await vault('measure', body, headers)).result).toBe(1)
  })

  test('no body is no arguments, and the largest arguments fit however they are escaped', async () => {
    expect((await ask('/v1/contracts/_ledger/whoami', '')).result.id).toBe('alice@member-1')
    expect((await vault('measure', `{"text":"${'\\u00e9'.repeat(1_000_000)}"}`)).result).toBe(1_000_000)
  })

  test.each([
    ['vault/mint', `{"to":"bob@member-1","amount":${HUGE}}`, {}, 400, /amount.*put it in quotes/],
    ['vault/mint', '{"to":"bob@member-1"}', {}, 400, /vault\.mint: amount/],
    ['vault/mint', '{"to":', {}, 400, /not JSON/],
    ['vault/mint', 'null', {}, 400, /expected an object/],
    ['vault/measure', Buffer.from('{"text":"é"}', 'latin1'), {}, 400, /UTF-8/],
    ['vault/measure?idempotencyKey=1', '{"text":""}', {}, 400, /send the header Idempotency-Key/],
    ['vault/measure?timeoutMs=soon', '{"text":""}', {}, 400, /timeoutMs: expected a whole number/],
    ['vault/measure?at=1', '{"text":""}', {}, 400, /at: only a query/],
    ['vault/measure', '{"text":""}', { 'idempotency-key': 'é' }, 400, /ASCII/],
    ['vault/measure', '{"text":""}', { 'idempotency-key': '' }, 400, /Idempotency-Key/],
    ['vault/measure', '', { 'content-length': 9e6, connection: 'close' }, 413, /8388608 bytes/],
    ['vault/constructor', '{}', {}, 404, /it has: .*mint/],
    ['volt/mint', '{}', {}, 404, /deployed are: .*vault/],
    ['vault/%zz', '{}', {}, 400, /not a valid url/],
    ['vault', '{}', {}, 404, /openapi\.json/],
  ])('%s refuses bad input (%#)', async (path, body, headers, status, detail) => {
    const problem = await ask(`/v1/contracts/${path}`, body, headers)
    expect(problem).toMatchObject({ status, detail: expect.stringMatching(detail) })
  })
})

test.each([
  ['no token', { authorization: undefined }, 401],
  ['a wrong token', { authorization: 'Bearer alicE' }, 401],
  ['an empty token', { authorization: 'Bearer ' }, 401],
  ['a foreign host', { host: 'other.test' }, 421],
  ['a host that begins like ours', { host: '127.0.0.1.other.test' }, 421],
  ['a foreign origin', { origin: 'https://other.test' }, 403],
  ["another port's origin", { origin: 'http://127.0.0.1:1' }, 403],
  ['an opaque origin', { origin: 'null' }, 403],
  ['localhost', { host: 'LocalHost:1' }, undefined],
  ['a name that was allowed', { host: 'ledger.test' }, undefined],
])('every route guards against %s', async (_, headers, status) => {
  expect((await ask('/v1/whoami', undefined, headers)).status).toBe(status)
  if (!status) return
  for (const path of ['/openapi.json', '/v1/events', '/nothing', '/healthz/../v1/whoami']) {
    expect((await ask(path, undefined, headers)).status).toBe(status)
  }
  expect((await vault('measure', { text: '' }, headers)).status).toBe(status)
  expect((await ask('/healthz', 'not JSON', headers)).status).toBe(status)
})

describe('events', () => {
  const messagesIn = (body) =>
    [...body.matchAll(/^id: (.*)\ndata: (.*)\n\n/gm)].map(([, id, data]) => ({ id, item: JSON.parse(data) }))
  const TICKS = '/v1/events?contract=vault&name=Tick&from=0'

  test('go on after Last-Event-ID, and follow new commits', async () => {
    await vault('tick', { from: 0, count: 3 })
    const past = messagesIn(await text(await open(`${TICKS}&until=now`)))
    expect(past.map(({ item }) => item.data)).toEqual([0, 1, 2])

    const live = await open(TICKS, undefined, { 'last-event-id': past[1].id })
    expect(live.headers['content-type']).toBe('text/event-stream')
    await vault('tick', { from: 3, count: 1 })
    let body = ''
    for await (const chunk of live) if (messagesIn((body += chunk)).length === 2) break
    expect(messagesIn(body).map(({ item }) => item.data)).toEqual([2, 3])
  })

  test('that cannot be given are a problem', async () => {
    expect(await ask(TICKS, undefined, { 'last-event-id': 'x' })).toMatchObject({ status: 400, path: 'from' })
    expect(await text(await open('/v1/changes'))).toContain('"code":"UNAUTHORIZED"')
  })
})

test('the OpenAPI document is valid, and it and the calls follow an upgrade', async () => {
  async function described() {
    const document = await ask('/openapi.json')
    expect(await new Validator().validate(document)).toEqual({ valid: true })
    const operations = Object.values(document.paths).flatMap(Object.values)
    const ids = operations.map(({ operationId }) => operationId.replaceAll('_', '').toLowerCase())
    expect(new Set(ids).size).toBe(ids.length)
    return document.components.schemas
  }
  const shapes = (name, body) => ask(`/v1/contracts/shapes/${name}`, body)

  expect((await described()).shapes_kind_arguments.properties.value).toMatchObject({ type: 'string', pattern: /0-9/ })
  expect((await shapes('kind', { value: '5' })).result).toBe('bigint')
  expect(await shapes('wasQuery', {})).toEqual({ result: 'query' })
  expect(await shapes('wasMethod', {})).toMatchObject({ result: 'method', id: expect.any(String) })

  await ledger.upgrade(file('contracts/shapes-upgraded.ts'))
  expect((await shapes('kind', { value: '5' })).result).toBe('string')
  expect(await shapes('wasQuery', {})).toMatchObject({ result: 'method', id: expect.any(String) })
  expect(await shapes('wasMethod', {})).toEqual({ result: 'query' })
  expect((await described()).shapes_kind_arguments.properties.value).toEqual({ type: 'string' })
})

test('a token is kept for the next start, unless it is weak or others can read it', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'psephos-'))
  const path = join(folder, 'ann@acme.token')
  const token = await keptToken(folder, 'ann@acme')
  expect(readFileSync(path, 'utf8')).toBe(token)
  writeFileSync(path, `\ufeff${token}\r\n`)
  expect(await keptToken(folder, 'ann@acme')).toBe(token)
  writeFileSync(path, 'secret')
  await expect(keptToken(folder, 'ann@acme')).rejects.toThrow(/32 to 1,000 characters/)
  chmodSync(path, 0o644)
  await expect(keptToken(folder, 'ann@acme')).rejects.toThrow(/chmod 600/)
  rmSync(folder, { recursive: true })
})
