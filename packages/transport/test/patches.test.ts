/** What src/patches.ts assumes of libp2p. Each test shows the stock behaviour first, and then the patched. */
import { readFileSync } from 'node:fs'
import { afterEach, beforeEach, expect, jest, test } from '@jest/globals'
import { noise, pureJsCrypto } from '@libp2p/noise'
import { tcp } from '@libp2p/tcp'
import { yamux } from '@libp2p/yamux'
import { createLibp2p } from 'libp2p'
import { until } from '../../../test/cluster/wait.js'
import { batchWindowUpdates, limitChunks, limitGathering, reuseLengthError, joinWrites } from '../src/patches.js'
// For `Promise.withResolvers`.
import '../src/stack.js'

const WINDOW_BYTES = 2 ** 18
const HEADER_BYTES = 12

/** One end of a stock connection, with each of its layers in reach. */
async function openEnd(listen) {
  const end = { lengths: [] }
  const encrypter = (components) => {
    const inner = noise({ crypto: pureJsCrypto })(components)
    const secure = (name) => (socket, options) => inner[name]((end.socket = socket), options)
    return {
      protocol: inner.protocol,
      secureInbound: secure('secureInbound'),
      secureOutbound: secure('secureOutbound'),
    }
  }
  const streamOptions = { initialStreamWindowSize: WINDOW_BYTES, maxStreamWindowSize: WINDOW_BYTES }
  const inner = yamux({ enableKeepAlive: false, maxMessageSize: 1024, streamOptions })()
  const createStreamMuxer = (secured) => (end.muxer = inner.createStreamMuxer((end.secured = secured)))
  end.libp2p = await createLibp2p({
    addresses: { listen },
    transports: [tcp()],
    connectionEncrypters: [encrypter],
    streamMuxers: [() => ({ protocol: inner.protocol, createStreamMuxer })],
    connectionMonitor: { enabled: false },
  })
  return end
}

let sender, receiver
beforeEach(async () => {
  ;[sender, receiver] = await Promise.all([openEnd([]), openEnd(['/ip4/127.0.0.1/tcp/0'])])
  await receiver.libp2p.handle('/test', (stream) => {
    receiver.stream = stream
    stream.addEventListener('message', ({ data }) => receiver.lengths.push(data.byteLength))
  })
  sender.stream = await sender.libp2p.dialProtocol(receiver.libp2p.getMultiaddrs(), '/test')
  await deliver(1)
})
afterEach(() => Promise.all([sender.libp2p.stop(), receiver.libp2p.stop()]))

/** Gives the lengths of the pieces in which the bytes arrived. */
async function deliver(bytes) {
  sender.stream.send(new Uint8Array(bytes))
  await until('all arrives', () => receiver.lengths.reduce((sum, length) => sum + length, 0) === bytes)
  return receiver.lengths.splice(0)
}

test('the patched packages are pinned', () => {
  const { devDependencies } = JSON.parse(readFileSync(new URL('../../../package.json', import.meta.url), 'utf8'))
  for (const name of ['@libp2p/noise', '@libp2p/yamux']) expect(devDependencies[name]).toMatch(/^\d+\.\d+\.\d+$/)
})

test('limitGathering: yamux holds on to the start of a frame that is longer than the window', async () => {
  limitGathering(receiver.muxer, receiver.secured, 2 * WINDOW_BYTES)
  const header = Buffer.alloc(HEADER_BYTES)
  header.writeUInt32BE(1, 4)
  header.writeUInt32BE(2 ** 30, 8)
  sender.secured.send(Buffer.concat([header, Buffer.alloc(2 * WINDOW_BYTES - HEADER_BYTES)]))
  await until('it is gathered', () => receiver.muxer.decoder.buffer.byteLength === 2 * WINDOW_BYTES)
  expect(receiver.secured.status).toBe('open')

  sender.secured.send(new Uint8Array(1))
  await until('the connection ends', () => receiver.secured.status === 'aborted')
})

test('limitChunks: yamux ignores its option, and obeys the field', async () => {
  expect(await deliver(5000)).toEqual([5000])
  limitChunks(sender.stream, 2000)
  for (let round = 0; round < 2; round++) expect(await deliver(5000)).toEqual([2000, 2000, 1000])
})

test('batchWindowUpdates: yamux answers each message, and then only each half of a window', async () => {
  const sent = jest.spyOn(receiver.secured, 'send')
  await deliver(1)
  expect(sent).toHaveBeenCalledTimes(1)

  batchWindowUpdates(receiver.stream, WINDOW_BYTES)
  await deliver(WINDOW_BYTES / 2 - 1)
  expect(sent).toHaveBeenCalledTimes(1)
  await deliver(1)
  expect(sent).toHaveBeenCalledTimes(2)
})

test('joinWrites: a Noise message reaches the socket in several pieces, and then in one', async () => {
  const written = jest.spyOn(sender.socket.socket, 'write')
  await deliver(1)
  expect(written.mock.calls.length).toBeGreaterThan(1)

  written.mockClear()
  joinWrites(sender.socket)
  await deliver(1)
  expect(written).toHaveBeenCalledTimes(1)
})

test('reuseLengthError: every read of Noise ends in a new error, and then in the same one', async () => {
  async function errorsOfTwoReads() {
    const read = jest.spyOn(receiver.secured.decoder, 'lengthDecoder')
    await deliver(1)
    await deliver(300)
    return new Set(read.mock.results.filter(({ type }) => type === 'throw').map(({ value }) => value)).size
  }
  expect(await errorsOfTwoReads()).toBeGreaterThan(1)
  reuseLengthError(receiver.secured)
  expect(await errorsOfTwoReads()).toBe(1)
})
