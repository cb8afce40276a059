/** The protocol's rows of docs/limits.md that can be tried on one part, each at the limit and one past it. */
import { expect, test } from '@jest/globals'
import { attemptIdOf, hashHex } from '@psephos/core'
import { Output } from '../src/wire/output.js'
import { SendWindow } from '../src/client/send-window.js'
import { PageWriter } from '../src/services/feed.js'
import { PastState } from '../src/services/past-state.js'
import { ReadQueue } from '../src/services/queue.js'
import { readPage } from '../src/snapshots/page.js'
import { Evidence } from '../src/storage/evidence.js'
import { KEYS } from '../src/storage/layout.js'

const MI = 2 ** 20
const times = (count, make) => Array.from({ length: count }, (_, at) => make(at))

test('reads that wait for one key: 512; reads at work: 4', async () => {
  const queue = new ReadQueue()
  times(512, () => queue.enter('key'))
  expect(() => queue.enter('key')).toThrow(expect.objectContaining({ code: 'busy' }))
  queue.enter('other')

  let working = 0
  times(5, () => queue.take('key').then(() => working++))
  await new Promise(setImmediate)
  expect(working).toBe(4)
  queue.leave('key', true)
  await new Promise(setImmediate)
  expect(working).toBe(5)
})

test.each([
  ['late', 1],
  ['slow', 16],
  ['none', 1024],
])('transactions in flight, where the delay is %s: %i', (delay, most) => {
  const flights = new SendWindow()
  times(10_000, () => flights.adjust(delay, true))
  while (flights.hasRoom) flights.inFlight++
  expect(flights.inFlight).toBe(most)
})

test('replies in one step: 32 Mi characters for a link, and 128 Mi to callers', () => {
  const output = new Output((link) => link === 'member')
  const reply = { type: 'answer', answer: { type: 'body', body: '語'.repeat(MI - 500) } }
  const taken = (link) => times(33, () => output.take(link, reply)).filter(Boolean).length
  expect(['a', 'b', 'c', 'd', 'e', 'member'].map(taken)).toEqual([32, 32, 32, 32, 0, 32])
})

test.each([
  [8192, '1', 8192],
  [8193, '1', 8192],
  [5, '語'.repeat(MI / 4 - 7), 4],
])('a page of a snapshot of %i rows (%#)', (count, value, expected) => {
  const stored = times(count, (at) => [KEYS.state(`${10_000 + at}`), value])
  const disk = { scan: ({ from, limit }, done) => done(stored.filter(([key]) => key >= from).slice(0, limit)) }
  let page
  readPage({ disk, unwritten: new Map() }, '', (read) => (page = read))
  expect(page.rows).toHaveLength(expected)
})

test('a page of a stream: 2,048 transactions, or 512 Ki characters', () => {
  const isFull = (examined, length) => {
    const page = new PageWriter({ genesis: { timeMs: 0 } })
    page.examined = examined
    page.add({ height: 0, index: 0 }, undefined, { writes: [[0, '', 'put', '語'.repeat(length)]] })
    return page.isFull
  }
  expect([isFull(2047, MI / 2 - 1), isFull(2048, 0), isFull(0, MI / 2)]).toEqual([false, true, true])
})

test('runs of a query at a past height: 256', async () => {
  const withScans = (count) => {
    const state = new PastState({ history: { scan: async () => [] } }, 1)
    return state.run(() =>
      times(count, (at) => state.scan({ from: `c/t/${at}`, to: 'c/t/~', limit: 1, reverse: false })),
    )
  }
  expect(await withScans(255)).toHaveLength(255)
  await expect(withScans(256)).rejects.toMatchObject({ code: 'limit', message: expect.stringContaining('256') })
})

test('rejections kept: the latest 10,000', () => {
  const evidence = new Evidence(new Map())
  const intent = { caller: hashHex(''), deadlineUs: 0, calls: [{ contract: '', method: '', args: 'x'.repeat(MI) }] }
  const attempt = { intents: [{ intent }] }
  const certificate = { attempt: attemptIdOf(hashHex(''), 0, 0), digest: null, votes: [], logged: [] }
  const keep = (at) => evidence.keepRejection(hashHex(`${at}`), attempt, certificate)
  const kept = () => ['0', '1'].map((at) => evidence.rejectionOf(hashHex(at)) !== undefined)
  times(10_000, keep)
  expect(kept()).toEqual([true, true])
  keep(10_000)
  expect(kept()).toEqual([false, true])
})

test('versions that a scan at a past height steps over: 200,000', async () => {
  const withVersions = (count) => {
    let read = 0
    const later = () => ({ key: `c/t/${1e6 + read++}`, height: 2, value: '1' })
    const history = { scan: async (_from, _to, limit) => times(Math.min(limit, count - read), later), latest() {} }
    const state = new PastState({ history }, 1)
    return state.run(() => state.scan({ from: 'c/t/', to: 'c/t/~', limit: 1, reverse: false }))
  }
  expect(await withVersions(200_000)).toEqual([])
  await expect(withVersions(200_001)).rejects.toMatchObject({
    code: 'limit',
    message: expect.stringContaining('200000'),
  })
})
