import { once } from 'node:events'
import { afterAll, beforeAll, expect, test } from '@jest/globals'
import { keyOf, keyPairFromSeed, randomBytes } from '@psephos/core'
import { GATEWAY_PATH } from '@psephos/sdk/gateway/packets'
import { openTransport } from '@psephos/transport'
import Fastify from 'fastify'
import { WebSocket } from 'ws'
import { serveGateway } from '../src/gateway/index.js'

const [MAIN, BONDS, UNKNOWN] = ['a', 'b', 'c'].map((digit) => digit.repeat(64))
const ADVICE = "use a gateway of one of that shard's members"
const app = Fastify({ forceCloseConnections: true })
const gateway = serveGateway(app, MAIN, { sessions: 1 })
let url, bonds, transport

beforeAll(async () => {
  const key = keyPairFromSeed(randomBytes(32))
  const listener = { opened() {}, closed() {}, received: (link, frame) => link.send(`${frame} too`) }
  transport = await openTransport({ network: BONDS, key, listener, listen: ['/ip4/127.0.0.1/tcp/0'] })
  bonds = {
    name: 'bonds',
    network: BONDS,
    members: [{ name: 'acme', key: keyOf(key), addresses: transport.addresses }],
  }
  url = await app.listen({ host: '127.0.0.1', port: 0 })
})
afterAll(() => Promise.all([app.close(), transport.close()]))

const openSession = (base) => fetch(`${url}${base}${GATEWAY_PATH}/sessions`, { method: 'POST' })
const openSocket = (shard) => new WebSocket(`${url.replace('http', 'ws')}/shards/${shard}${GATEWAY_PATH}/socket`)
const reasonOf = async (socket) => String((await once(socket, 'close'))[1])

test('a gateway refuses a shard that its member is outside, just as one that it does not know', async () => {
  gateway.setShards([bonds], 'globex')
  for (const shard of [BONDS, UNKNOWN, 'nonsense']) {
    const response = await openSession(`/shards/${shard}`)
    expect([response.status, response.headers.get('access-control-allow-origin')]).toEqual([403, '*'])
    expect(await response.json()).toEqual({ code: 'FORBIDDEN', message: expect.stringContaining(ADVICE) })
    expect(await reasonOf(openSocket(shard))).toContain(ADVICE)
  }
})

test('it relays for a shard of its member, within the one limit, until the member leaves that shard', async () => {
  gateway.setShards([bonds], 'acme')
  const socket = openSocket(BONDS)
  const answer = await new Promise((resolve) => {
    socket.on('message', (data) => {
      for (const { type, member, frame } of JSON.parse(data)) {
        if (type === 'opened') socket.send(JSON.stringify([{ to: [member], frame: 'hello' }]))
        else resolve(frame)
      }
    })
  })
  expect(answer).toBe('hello too')
  expect((await openSession('')).status).toBe(429)
  gateway.setShards([{ ...bonds, members: [{ ...bonds.members[0], name: 'initech' }] }], 'acme')
  expect(await reasonOf(socket)).toContain(ADVICE)
})
