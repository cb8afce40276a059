import { once } from 'node:events'
import { connect } from 'node:net'
import { afterEach, expect, test } from '@jest/globals'
import { noise, pureJsCrypto } from '@libp2p/noise'
import { tcp } from '@libp2p/tcp'
import { yamux } from '@libp2p/yamux'
import { multiaddr } from '@multiformats/multiaddr'
import { keyOf, keyPairFromSeed, LIMITS, randomBytes } from '@psephos/core'
import { createLibp2p } from 'libp2p'
import { portOf, startProxy } from '../../../test/cluster/proxy.js'
import { until } from '../../../test/cluster/wait.js'
import { withLength } from '../src/framing.js'
import { openTransport } from '../src/index.js'
import { TRANSPORT_LIMITS } from '../src/limits.js'
import { createStack } from '../src/stack.js'

const network = 'a'.repeat(64)
const cleanUps = []
afterEach(() => Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp())))

async function open({ answer = undefined, ...options } = {}) {
  const links = new Set()
  const frames = []
  const listener = {
    opened: (link) => links.add(link),
    closed: (link) => links.delete(link),
    received(link, frame) {
      frames.push(frame)
      if (answer) link.send(answer(frame))
    },
  }
  const transport = await openTransport({ network, listener, ...options })
  cleanUps.push(() => transport.close())
  return { transport, links, frames, link: () => until('a link opens', () => [...links][0]) }
}

async function serve({ key = keyPairFromSeed(randomBytes(32)), ...options } = {}) {
  const side = await open({ key, listen: ['/ip4/127.0.0.1/tcp/0'], answer: (frame) => frame, ...options })
  return { ...side, key, member: { name: 'acme', key: keyOf(key), addresses: side.transport.addresses } }
}

async function dial(member, options = {}) {
  const side = await open(options)
  side.transport.setPeers([member])
  return side
}

async function dialThroughProxy(server, options = {}) {
  const proxy = await startProxy(portOf(server.member.addresses[0]))
  cleanUps.push(proxy.close)
  return { proxy, client: await dial({ ...server.member, addresses: [proxy.address] }, options) }
}

/** Unmodified libp2p, with another implementation of Noise's ciphers. */
async function stockStream(server) {
  const libp2p = await createLibp2p({
    transports: [tcp()],
    connectionEncrypters: [noise({ crypto: pureJsCrypto })],
    streamMuxers: [yamux({ streamOptions: { initialStreamWindowSize: 2 ** 21 } })],
  })
  cleanUps.push(() => libp2p.stop())
  const stream = await libp2p.dialProtocol(multiaddr(server.member.addresses[0]), `/psephos/2/${network}`)
  await until('the server has the link', () => server.links.size > 0)
  return stream
}

test('frames of any size up to the limit arrive whole and in order, from an authenticated key', async () => {
  const server = await serve()
  const client = await dial(server.member)
  const link = await client.link()
  expect(link.remoteKey).toBe(server.member.key)
  const frames = ['one', '投票 🗳\0', 'x'.repeat(LIMITS.frameBytes), 'last']
  for (const frame of [...frames.slice(0, 3), 'y'.repeat(LIMITS.frameBytes + 1), 'last']) link.send(frame)
  await until('the echoes arrive', () => client.frames.length === 4)
  expect(client.frames.map((frame, index) => frame === frames[index])).toEqual([true, true, true, true])
})

test('a small frame is one packet, with nothing sent back for it', async () => {
  const server = await serve({ limits: { heartbeatMs: 60_000 }, answer: undefined })
  const { proxy, client } = await dialThroughProxy(server, { limits: { heartbeatMs: 60_000 } })
  const link = await client.link()
  link.send('settle')
  await until('the handshake is over', () => server.frames.length === 1)
  const before = { ...proxy.writes }
  for (let count = 2; count <= 11; count++) {
    link.send('frame')
    await until('it arrives', () => server.frames.length === count)
  }
  expect(proxy.writes).toEqual({ toTarget: before.toTarget + 10, fromTarget: before.fromTarget })
})

test('a link comes back after the member restarts', async () => {
  const first = await serve()
  const client = await dial(first.member)
  await client.link()
  await first.transport.close()
  await until('the dial fails', () => client.transport.peers()[0].problem?.includes('connection refused'))
  const second = await serve({ key: first.key, listen: first.member.addresses })
  ;(await client.link()).send('again')
  await until('it arrives', () => second.frames.length === 1)
  expect(client.transport.peers()).toEqual([{ name: 'acme', key: first.member.key, connected: true }])
})

test('a link whose packets vanish is closed, and comes back when they pass again', async () => {
  const server = await serve({ limits: { heartbeatMs: 50 } })
  const { proxy, client } = await dialThroughProxy(server, { limits: { heartbeatMs: 50 } })
  const first = await client.link()
  proxy.cut()
  await until('both sides give up', () => client.links.size === 0 && server.links.size === 0)
  proxy.heal()
  expect(await client.link()).not.toBe(first)
})

test('an altered packet is never delivered', async () => {
  const server = await serve()
  const { proxy, client } = await dialThroughProxy(server)
  const link = await client.link()
  proxy.alter((chunk) => chunk.fill(chunk.at(-20) ^ 1, chunk.length - 20, chunk.length - 19))
  link.send('pay 100 to alice')
  await until('the link closes', () => !client.links.has(link))
  expect(server.frames).toEqual([])
})

test.each([
  ['another node key answered', { key: keyOf(keyPairFromSeed(randomBytes(32))) }, {}],
  ['it serves another network', {}, { network: 'b'.repeat(64) }],
  ['it has no address', { addresses: [] }, {}],
])('a dial that fails says why: %s', async (problem, member, options) => {
  const server = await serve()
  const client = await dial({ ...server.member, ...member }, options)
  expect(await until('it fails', () => client.transport.peers()[0].problem)).toContain(problem)
  expect(client.links.size).toBe(0)
})

test('a later address is tried when the first is dead, and a former member is let go', async () => {
  const [server, gone] = [await serve(), await serve()]
  await gone.transport.close()
  const client = await dial({ ...server.member, addresses: [...gone.member.addresses, ...server.member.addresses] })
  await client.link()
  client.transport.setPeers([])
  await until('both sides close', () => client.links.size + server.links.size === 0)
  expect(client.transport.peers()).toEqual([])
})

test('500 clients connect at once from one host', async () => {
  const server = await serve({ limits: { heartbeatMs: 60_000 } })
  await Promise.all(Array.from({ length: 500 }, () => dial(server.member, { limits: { heartbeatMs: 60_000 } })))
  await until('all are connected', () => server.links.size === 500, 50_000)
  expect(server.transport.linkCount).toBe(500)
})

test.each(['connections', 'connectionsPerHost'])('a client past the cap on %s waits until one ends', async (cap) => {
  const server = await serve({ limits: { [cap]: 2 } })
  const clients = [await dial(server.member), await dial(server.member)]
  await Promise.all(clients.map((client) => client.link()))
  const third = await dial(server.member)
  await until('it is refused', () => third.transport.peers()[0].problem)
  expect(server.links.size).toBe(2)
  await clients[0].transport.close()
  await third.link()
})

test('a prefix over the limit, or bytes that are not libp2p, end that connection alone', async () => {
  const server = await serve()
  const stream = await stockStream(server)
  stream.send(withLength('stock libp2p is understood'))
  await until('it arrives', () => server.frames.length === 1)
  stream.send(Buffer.from([0xff, 0xff, 0xff, 0xff]))
  await until('the link closes', () => server.links.size === 0)

  const socket = connect(portOf(server.member.addresses[0]), '127.0.0.1').on('error', () => {})
  await once(socket, 'connect')
  socket.resume().end(randomBytes(5000))
  await until('the socket closes', () => socket.destroyed)
  const client = await dial(server.member)
  ;(await client.link()).send('still here')
  expect(await until('it answers', () => client.frames[0])).toBe('still here')
})

test('a yamux frame longer than any that Psephos sends is not gathered', async () => {
  const server = await serve()
  ;(await stockStream(server)).send(withLength('x'.repeat(1_000_000)))
  await until('the link closes', () => server.links.size === 0)
  expect(server.frames).toEqual([])
})

test('a caller that does not read is not read from, until it does', async () => {
  const server = await serve({ answer: () => 'x'.repeat(1_000_000) })
  const client = await dial(server.member)
  const link = await client.link()
  link.stream.pause()
  const served = await server.link()
  await until('the server pauses', () => (link.send('request'), served.stream.readStatus === 'paused'))
  const answered = server.frames.length
  link.send('unread')
  await until('the request waits', () => served.stream.readBufferLength > 0)
  expect(server.frames).toHaveLength(answered)
  link.stream.resume()
  await until('all is answered', () => server.frames.includes('unread') && client.frames.length > answered)
})

test('when callers together hold too much memory, the one that holds most is closed', async () => {
  const server = await serve({ limits: { callersBytes: 1_000_000 } })
  const [modest, greedy] = [await dial(server.member), await dial(server.member)]
  const [kept, dropped] = [await modest.link(), await greedy.link()]
  dropped.send('x'.repeat(2_000_000))
  await until('it is closed', () => !greedy.links.has(dropped))
  kept.send('x'.repeat(200_000))
  await until('the other is answered', () => modest.frames.length === 1)
  expect(server.frames).toHaveLength(1)
})

/** Stands in for a node of 0.1.0. */
async function serveVersion1() {
  const key = keyPairFromSeed(randomBytes(32))
  const libp2p = await createStack(key, ['/ip4/127.0.0.1/tcp/0'], TRANSPORT_LIMITS)
  cleanUps.push(() => libp2p.stop())
  await libp2p.handle(`/psephos/1/${network}`, () => {})
  await libp2p.start()
  const addresses = libp2p.getMultiaddrs().map((address) => `${address}`.replace(/\/p2p\/\w+$/, ''))
  const dial = ({ member }) =>
    libp2p.dialProtocol(multiaddr(member.addresses[0]), `/psephos/1/${network}`, { force: true })
  return { dial, member: { name: 'old', key: keyOf(key), addresses } }
}

test('a client of version 1 is told to upgrade, whatever it asks, and the replica never hears of it', async () => {
  const server = await serve()
  const stream = await (await serveVersion1()).dial(server)
  stream.send(withLength('[1,[[1,[0],[["read","abc"]],[]]],[],[]]'))
  let heard = ''
  stream.addEventListener('message', ({ data }) => (heard += Buffer.from(data.subarray())))
  await until('it is answered', () => heard.includes('abc'))
  expect(heard).toMatch(/\["refused","",.*upgrade.*\["refused","abc",.*upgrade/)
  expect([server.links.size, server.frames]).toEqual([0, []])
})

test('a member of version 1 is named as such, and finds no protocol in common', async () => {
  const old = await serveVersion1()
  const problems = []
  const server = await serve({ onPeer: ({ problem }) => problems.push(problem) })
  server.transport.setPeers([old.member])
  expect(await until('it says why', () => problems[0])).toContain('it runs Psephos 0.1.0')
  await expect(old.dial(server)).rejects.toMatchObject({ name: 'UnsupportedProtocolError' })
  expect(server.links.size).toBe(0)
})

test("another shard's member is dialled under that shard's protocol, and is no member of this one", async () => {
  const other = 'b'.repeat(64)
  const [home, guest] = [await serve({ answer: undefined }), await serve({ network: other })]
  // The same key, as a shard that lies might list it.
  const liar = { name: 'liar', network: 'c'.repeat(64), members: [guest.member] }
  home.transport.setShards([liar, { name: 'bonds', network: other, members: [guest.member] }])
  ;(await home.link()).send('hello')
  await until('it is heard', () => guest.frames.includes('hello'))
  await until('the liar is found out', () => home.transport.shardPeers()[0].problem)
  expect(home.transport.shardPeers()).toMatchObject([
    { shard: 'liar', connected: false, problem: expect.stringContaining('another network') },
    { shard: 'bonds', name: 'acme', connected: true },
  ])
  home.transport.setPeers([])
  expect([home.transport.peers(), home.links.size]).toEqual([[], 1])
  home.transport.setShards([])
  await until('the link is closed', () => home.links.size + guest.links.size === 0)
})

test("links with other shards have a budget of their own, even one that was opened as a caller's", async () => {
  const server = await serve({ limits: { callersBytes: 100_000, shardsBytes: 2_000_000 } })
  const key = keyPairFromSeed(randomBytes(32))
  const peer = await dial(server.member, { key })
  const [link] = [await peer.link(), await server.link()]
  const members = [{ name: 'globex', key: keyOf(key), addresses: [] }]
  server.transport.setShards([{ name: 'bonds', network: 'b'.repeat(64), members }])
  link.send('x'.repeat(1_000_000))
  await until('it is answered', () => peer.frames.length === 1)
  link.send('x'.repeat(4_000_000))
  await until('it is closed', () => !peer.links.has(link))
  expect(server.frames).toHaveLength(1)
})
