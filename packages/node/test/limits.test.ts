/** The node's rows of docs/limits.md that can be tried on one part, each at the limit and one past it. */
import { Readable } from 'node:stream'
import { afterEach, expect, jest, test } from '@jest/globals'
import { decode, encode, hashHex, membersCodec } from '@psephos/core'
import { Access } from '../src/explorer/access.js'
import { Activity } from '../src/explorer/activity.js'
import { merge } from '../src/explorer/pages/trace.js'
import { Sessions } from '../src/explorer/sessions.js'
import { listed } from '../src/explorer/source.js'
import { checkSettingsSize } from '../src/folder/settings.js'
import { GATEWAY_LIMITS } from '../src/gateway/limits.js'
import { linesOf } from '../src/storage/lines.js'

// A session of the gateway would otherwise start a libp2p node.
jest.unstable_mockModule('@psephos/transport', () => ({
  holderOf() {},
  openTransport: async () => ({ setPeers() {}, close() {} }),
}))
const { Relays } = await import('../src/gateway/relays.js')

const MIB = 2 ** 20
const times = (count, make) => Array.from({ length: count }, (_, at) => make(at))
afterEach(() => jest.useRealTimers())

test('members: 256', () => {
  const committeeOf = (length) =>
    decode(
      membersCodec,
      encode(
        membersCodec,
        Array.from({ length }, (_, at) => ({ name: `m${at}`, key: hashHex(`${at}`), addresses: [] })),
      ),
    )
  expect(committeeOf(256)).toHaveLength(256)
  expect(() => committeeOf(257)).toThrow('256')
})

test("a policy's settings: 16 MiB", () => {
  const settings = 'é'.repeat(8 * MIB - 1)
  checkSettingsSize({ policy: 'rules', settings })
  expect(() => checkSettingsSize({ policy: 'rules', settings: `${settings}x` })).toThrow(/rules .* limit of 16777216/)
})

test('a line of an export: 128 MiB', async () => {
  const chunk = 'é'.repeat(MIB / 2)
  const lineWith = (end) => linesOf(Readable.from([...Array(128).fill(chunk), end])).next()
  expect((await lineWith('\n')).value.length).toBe(64 * MIB)
  await expect(lineWith('x\n')).rejects.toThrow('134217728 bytes')
})

test("a value in the explorer's lists: 16,384 characters", () => {
  expect([16_384, 16_385].map((length) => typeof listed('語'.repeat(length)))).toEqual(['string', 'number'])
})

test('attempts shown for one transaction: 20, the first and the latest', () => {
  const oldestOf = (count) =>
    times(count, (timeUs) => ({ attempts: [{ timeUs }], omitted: 0 }))
      .reduce(merge)
      .attempts.slice(0, 2)
      .map(({ timeUs }) => timeUs)
  expect([20, 21].map(oldestOf)).toEqual([
    [0, 1],
    [0, 2],
  ])
})

test('arguments kept of a dropped transaction: 4,096 characters', () => {
  let tell
  const replica = { watch: (watcher) => ((tell = watcher), () => {}) }
  const activity = new Activity({ options: { replica }, committeeOf() {}, ledger: { isLoggedAsCommitted() {} } })
  const isKept = (length) => {
    const attempt = { intents: [{ intent: { calls: [{ contract: '', method: '', args: '語'.repeat(length) }] } }] }
    tell({ type: 'discarded', record: { contents: { ids: [`${length}`], attempt }, own: {} } })
    return activity.discarded(`${length}`).intent !== undefined
  }
  expect([4096, 4097].map(isKept)).toEqual([true, false])
  activity.stop()
})

test('a sign-in challenge: 60 s', () => {
  jest.useFakeTimers()
  const access = new Access({ ledger: { network: hashHex('') } }, {})
  const challenge = access.challenge()
  const problemAfter = (ms) => (
    jest.advanceTimersByTime(ms),
    access.signIn(hashHex(''), challenge, 'A'.repeat(86)).problem
  )
  expect([59_999, 1].map(problemAfter)).toEqual([expect.stringMatching('signature'), expect.stringMatching('too long')])
})

test('an explorer session: 12 hours', () => {
  jest.useFakeTimers()
  const sessions = new Sessions({ principalOf: () => ({ roles: ['auditor'] }), versionOfPrincipal: () => '' })
  const token = sessions.begin('ann')
  const holdsAfter = (ms) => (jest.advanceTimersByTime(ms), sessions.readerOf(token) !== undefined)
  expect([12 * 3_600_000 - 1, 1].map(holdsAfter)).toEqual([true, false])
})

test('sessions of a gateway: 100 new ones a second from an address, 1,024 in all, and 30 s of silence', async () => {
  jest.useFakeTimers()
  const relays = new Relays(hashHex(''), GATEWAY_LIMITS)
  const open = (count) => times(count, () => relays.open('192.0.2.1'))
  const refusals = (opened) => opened.flatMap(({ message }) => message ?? [])
  const first = open(101)
  expect(refusals(first)).toEqual([expect.stringMatching('100 sessions a second')])
  const later = [...times(9, () => 100), 25].flatMap((count) => (jest.advanceTimersByTime(1000), open(count)))
  expect(refusals(later)).toEqual([expect.stringMatching('limit of 1024 sessions')])
  const isOpenAfter = (ms) => (jest.advanceTimersByTime(ms), relays.get(first[0].id) !== undefined)
  expect([20_000, 1000].map(isOpenAfter)).toEqual([true, false])
  await relays.close()
})

test('what a gateway holds for its sessions: 128 MiB, then the largest is closed', async () => {
  const relays = new Relays(hashHex(''), GATEWAY_LIMITS)
  const both = times(2, () => relays.open('192.0.2.1'))
  const openAfter = (relay, bytes) => {
    relay.heldBytes += bytes
    relays.resized(bytes)
    return both.map(({ id }) => relays.get(id) !== undefined)
  }
  openAfter(both[0], 100 * MIB)
  expect([28 * MIB, 1].map((bytes) => openAfter(both[1], bytes))).toEqual([
    [true, true],
    [false, true],
  ])
  await relays.close()
})
