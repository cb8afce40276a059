import { once } from 'node:events'
import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals'
import { LIMITS } from '@psephos/core'
import { connect } from '@psephos/sdk'
import Fastify from 'fastify'
import { WebSocket } from 'ws'
import { until } from '../../../test/cluster/wait.js'
import { choosePorts } from '../../cli/src/dev/ports.js'
import { serveGateway } from '../../node/src/gateway/index.js'
import { GATEWAY_LIMITS } from '../../node/src/gateway/limits.js'
import { Relays } from '../../node/src/gateway/relays.js'
import { collect, failure, startNetwork } from './network.js'

const ALICE = 'alice@member-1'
const ownWebSocket = globalThis.WebSocket
let network
const closers = []

beforeAll(async () => {
  network = await startNetwork()
  await (await network.as('alice')).contract('vault').mint({ to: ALICE, amount: 777_000n })
})
afterEach(async () => {
  for (const close of closers.splice(0).reverse()) await close()
  globalThis.WebSocket = ownWebSocket
})
afterAll(() => network.stop())

/** @param rewrite Applied to all that it sends to its clients over HTTP. */
async function startGateway({ limits = undefined, rewrite = undefined, port = 0 } = {}) {
  const app = Fastify({ forceCloseConnections: true })
  if (rewrite) app.addHook('onSend', async (request, _, body) => (request.method === 'GET' ? rewrite(body) : body))
  app.get('/private', () => 'for this origin')
  serveGateway(app, network.profile.genesisHash, limits).setMembers(network.profile.members)
  closers.push(() => app.close())
  return { app, url: await app.listen({ host: '127.0.0.1', port }) }
}

async function through(gateway, options = {}) {
  const ledger = await connect({
    gateway,
    genesisHash: network.profile.genesisHash,
    signer: network.keys.alice,
    ...options,
  })
  closers.push(() => ledger.close())
  return ledger
}

describe.each([
  ['WebSocket', WebSocket],
  ['HTTP', undefined],
])('over %s', (_, socket) => {
  test('calls, queries and streams pass', async () => {
    globalThis.WebSocket = socket
    const ledger = await through(`${network.nodes[0].http}/`)
    const vault = ledger.contract('vault')
    const { id, result } = await vault.pay({ to: 'bob@member-2', amount: 1n })
    expect(await vault.balance({ account: ALICE })).toBe(result)
    expect((await collect(ledger.events({ name: 'Paid', until: 'now' }))).at(-1).id).toBe(id)
  })

  test('a gateway that dies with calls in flight is replaced, and each commits once', async () => {
    globalThis.WebSocket = socket
    const first = await startGateway()
    const vault = (await through([first.url, network.nodes[1].http])).contract('vault')
    const held = await vault.balance({ account: ALICE })
    const sent = await Promise.all([1n, 2n, 3n].map((amount) => vault.pay.submit({ to: 'bob@member-2', amount })))
    await first.app.close()
    await Promise.all(sent.map(({ wait }) => wait()))
    expect(await vault.balance({ account: ALICE })).toBe(held - 6n)
  })
})

test('connecting can keep trying, and tells of each change in the connection', async () => {
  const [port] = await choosePorts(1)
  const states = []
  const reaches = (state) => until(state, () => states.at(-1)?.state === state)
  const options = { keepTrying: true, timeoutMs: 1, onConnection: (state) => states.push(state) }
  const aborter = new AbortController()
  const givenUp = failure(through(`http://127.0.0.1:${port}`, { keepTrying: true, signal: aborter.signal }))
  const connecting = through(`http://127.0.0.1:${port}`, options)
  expect(await until('it has told a state', () => states[0])).toMatchObject({ state: 'connecting', reachable: [] })
  aborter.abort()
  expect(await givenUp).toMatchObject({ code: 'UNAVAILABLE', message: expect.stringContaining('aborted') })
  const { app } = await startGateway({ port })
  await Promise.all([connecting, reaches('online')])
  await app.close()
  await reaches('offline')
  expect(states.at(-1).needed).toBe(5)
})

test('a gateway of another network is named as such', async () => {
  const error = await failure(through(network.nodes[0].http, { genesisHash: '0'.repeat(64), timeoutMs: 2000 }))
  expect(error).toMatchObject({ code: 'UNAVAILABLE', message: expect.stringContaining('another network') })
})

test('a client of version 1 is told to upgrade, on either channel', async () => {
  const url = `${network.nodes[0].http}/gateway/v1`
  const [, reason] = await once(new WebSocket(`${url.replace('http', 'ws')}/socket`), 'close')
  const response = await fetch(`${url}/sessions`, { method: 'POST' })
  expect(response.headers.get('access-control-allow-origin')).toBe('*')
  for (const said of [String(reason), await response.text()]) expect(said).toContain('upgrade the psephos package')
})

test('a gateway of version 1 is named as such', async () => {
  const app = Fastify({ forceCloseConnections: true }).get('/openapi.json', () => ({ info: { version: '1' } }))
  closers.push(() => app.close())
  const error = await failure(through(await app.listen({ host: '127.0.0.1', port: 0 }), { timeoutMs: 1000 }))
  expect(error).toMatchObject({ code: 'UNAVAILABLE', message: expect.stringContaining('it runs Psephos 0.1.0') })
})

describe('a gateway that lies', () => {
  test('about a result is not believed, and another takes its place', async () => {
    globalThis.WebSocket = undefined
    let lies = 0
    const liar = await startGateway({
      rewrite: (body) => body.replace(/(?<=")77\d{4}(?=\\)/g, () => (lies++, '999999')),
    })
    const alone = (await through(liar.url)).contract('vault')
    expect((await failure(alone.balance({ account: ALICE }, { timeoutMs: 700 }))).code).toBe('UNAVAILABLE')
    const held = await (await network.as('alice')).contract('vault').balance({ account: ALICE })
    lies = 0
    const vault = (await through([liar.url, network.nodes[1].http])).contract('vault')
    expect((await vault.pay({ to: 'bob@member-2', amount: 1n })).result).toBe(held - 1n)
    expect(lies).toBeGreaterThan(0)
  })

  test.each([
    [
      'the time',
      (body) => body.replace(/(\\"time\\",\\"[\w-]+\\",)(\d+)/g, (_, tag, us) => `${tag}${Number(us) + 1e12}`),
    ],
    ['the genesis', (body) => body.replaceAll('\\"test\\"', '\\"fake\\"')],
    ['being a gateway', () => '<html>'],
  ])('about %s is never connected to', async (_, rewrite) => {
    globalThis.WebSocket = undefined
    const { url } = await startGateway({ rewrite })
    expect((await failure(through(url, { timeoutMs: 1000 }))).code).toBe('UNAVAILABLE')
  })
})

describe('the HTTP surface', () => {
  const open = async (url) =>
    `${url}/gateway/v2/sessions/${(await (await post(`${url}/gateway/v2/sessions`)).json()).session}`
  const post = (url, body = undefined) => fetch(url, { method: 'POST', body })

  test('is open to any origin on the gateway alone, and is as its OpenAPI document says', async () => {
    const { app, url } = await startGateway()
    const headers = { origin: 'https://app.example', 'access-control-request-method': 'POST' }
    const allowed = async (path, method) =>
      (await fetch(url + path, { method, headers })).headers.get('access-control-allow-origin')
    expect(await allowed('/gateway/v2/sessions', 'OPTIONS')).toBe('*')
    expect(await allowed('/gateway/v2/sessions', 'POST')).toBe('*')
    expect(await allowed('/private', 'GET')).toBeNull()
    const { paths } = await (await fetch(`${url}/openapi.json`)).json()
    const routes = Object.entries(paths)
      .filter(([path]) => path.startsWith('/gateway'))
      .flatMap(([path, item]) =>
        ['get', 'post']
          .filter((method) => item[method])
          .map((method) => ({ method, url: path.replace('{session}', ':session') })),
      )
    expect(routes.filter((route) => app.hasRoute(route))).toHaveLength(5)
  })

  test('refuses what is malformed, too large or too many, and forgets the silent', async () => {
    const { url } = await startGateway({ limits: { sessions: 2, messageBytes: 1000, idleMs: 1500 } })
    const session = await open(url)
    for (const body of [undefined, '{', '[{"to":["x"],"frame":""}]'])
      expect((await post(session, body)).status).toBe(400)
    expect((await post(session, ' '.repeat(1001))).status).toBe(413)
    expect((await post(session, '[]')).status).toBe(204)
    expect((await fetch(`${session}0`)).status).toBe(404)

    const socket = new WebSocket(`${url.replace('http', 'ws')}/gateway/v2/socket`)
    await once(socket, 'message')
    expect(await (await post(`${url}/gateway/v2/sessions`)).json()).toMatchObject({ code: 'RATE_LIMITED' })
    socket.send('nonsense')
    await once(socket, 'close')
    await open(url)
    await until('there is room again', async () => (await post(`${url}/gateway/v2/sessions`)).ok)
  })

  test('takes a frame with the largest arguments, however they are escaped', async () => {
    const session = await open((await startGateway()).url)
    for (const args of ['\\"'.repeat(LIMITS.argumentsLength / 2), '語'.repeat(LIMITS.argumentsLength)]) {
      expect((await post(session, JSON.stringify([{ to: [], frame: JSON.stringify(args) }]))).status).toBe(204)
    }
  })

  test('ends a session whose unfinished message holds too much, on either channel', async () => {
    const { url } = await startGateway({ limits: { heldBytes: 40_000 } })
    const socket = new WebSocket(`${url.replace('http', 'ws')}/gateway/v2/socket`)
    await once(socket, 'open')
    socket.on('error', () => {}).send(' '.repeat(50_000), { fin: false })
    await new Promise((closed) => socket.on('close', closed))
    const session = await open(url)
    await post(session, ' '.repeat(50_000)).catch(() => {})
    expect((await fetch(session)).status).toBe(404)
  })

  test('joins the parts of a message, even inside a character, up to the limit of one', async () => {
    const session = await open((await startGateway({ limits: { messageBytes: 1000 } })).url)
    const message = Buffer.from('[{"to":[],"frame":"語"}]')
    expect((await post(`${session}/parts`, message.subarray(0, -5))).status).toBe(204)
    expect((await post(session, message.subarray(-5))).status).toBe(204)
    const part = async () => (await post(`${session}/parts`, ' '.repeat(600))).status
    expect([await part(), await part(), await part()]).toEqual([204, 410, 404])
  })

  test.each([
    ['2001:db8:0:1::5', '[2001:DB8:0:1:a:b:c:d]:443', '2001:db8::1:0:0:5'],
    ['192.0.2.1', '::ffff:192.0.2.1', '::ffff:192.0.2.2'],
    ['192.0.2.1', '192.0.2.1:50000', '192.0.2.10'],
  ])('counts %s and %s as one client, and %s as another', async (...addresses) => {
    const relays = new Relays(network.profile.genesisHash, { ...GATEWAY_LIMITS, newSessionsPerSecond: 1 })
    const admitted = addresses.map((address) => 'id' in relays.open(address))
    await relays.close()
    expect(admitted).toEqual([true, false, true])
  })

  test('makes room for a new address when one holds every session', async () => {
    const relays = new Relays(network.profile.genesisHash, { ...GATEWAY_LIMITS, sessions: 3 })
    const admitted = [...'aaaabb'].map((address) => 'id' in relays.open(address))
    await relays.close()
    expect(admitted).toEqual([true, true, true, false, true, false])
  })

  test('ends a session that does not read its replies', async () => {
    const session = await open((await startGateway({ limits: { heldBytes: 40_000 } })).url)
    const to = network.profile.members.map(({ key }) => key)
    const garbage = JSON.stringify(Array(20).fill({ to, frame: 'garbage' }))
    await until('it is closed', () =>
      post(session, garbage).then(
        ({ status }) => status === 404,
        () => false,
      ),
    )
    expect((await (await network.as('alice')).whoami()).id).toBe(ALICE)
  })
})
