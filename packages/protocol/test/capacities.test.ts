/** A replica's room and budgets as docs/limits.md states them, each at the limit and one past it. */
import { describe, expect, test } from '@jest/globals'
import { hashHex, keyOf, keyPairFromSeed, DEFAULT_TIMING, hashGenesisState, quorumsOf } from '@psephos/core'
import { MemoryDisk } from '../../testing/src/memory-disk.js'
import { FloodBudgets } from '../src/admission/floods.js'
import { Gate } from '../src/admission/gate.js'
import { Room } from '../src/admission/room.js'
import { StrangerBudgets } from '../src/admission/strangers.js'
import { DEFAULT_CAPACITY } from '../src/context.js'
import { NO_COUNTS } from '../src/counters.js'
import { Replica } from '../src/replica/replica.js'
import { encodeFrame } from '../src/wire/messages.js'

const MI = 2 ** 20
const isMember = (key) => key?.startsWith('member') ?? false

function needsWith(f = 1) {
  const needs = {
    nowUs: 0,
    clock: { monotonicUs: () => needs.nowUs },
    capacity: DEFAULT_CAPACITY,
    counters: { ...NO_COUNTS },
    verifier: { checks: 0 },
    peers: {
      seatOf: () => undefined,
      key: 'self',
      output: { length: 0 },
      committee: { quorums: quorumsOf(5 * f + 1, { f, t: f }), memberOf: (key) => (isMember(key) ? {} : undefined) },
      isMember: ({ remoteKey }) => isMember(remoteKey),
    },
  }
  return needs
}

/** How often it succeeds before it first fails. */
function untilRefused(attempt) {
  let count = 0
  while (count < 1e6 && attempt()) count++
  return count
}

describe('room', () => {
  /** How many attempts of that length it takes. */
  const fill = (usageOf, length = 0) =>
    untilRefused(() => {
      const usage = usageOf()
      usage?.add(1, length)
      return usage
    })

  test.each([
    [0, 10_000],
    [MI, 96],
  ])(
    "for callers' attempts of %i characters: %i, of which one member's get 1/(f+1) of the last eighth",
    (length, all) => {
      const room = new Room(needsWith())
      // The attempt that crosses seven eighths is the last that needs no reserve.
      expect(fill(() => room.forCaller(undefined), length)).toBe((all * 7) / 8 + 1)
      const reserves = ['a', 'b', 'c'].map((member) => fill(() => room.forCaller(member), length))
      expect(reserves).toEqual([all / 16, all / 16 - 1, 0])
    },
  )

  test.each([1, 2])('for what %i members forward: half as much', (f) => {
    const room = new Room(needsWith(f))
    expect(fill(() => room.forForwarded('member-1'))).toBe(5000 / f)
    expect(fill(() => room.forForwarded('member-2'), MI)).toBe(48 / f)
  })

  test.each(['member-1', 'a client'])('for what only %s tells of: 20,000, or 96 Mi characters ÷ f', (sender) => {
    const taken = (length) => {
      const room = new Room(needsWith(2))
      return [fill(() => room.forSender(sender), length), room.fullness]
    }
    expect(taken(0)).toEqual([20_000, 0])
    expect(taken(MI)).toEqual([48, 0])
  })
})

describe('budgets', () => {
  /** What it gets at once, and then in each second. */
  function burstAndRate(needs, attempt) {
    const burst = untilRefused(attempt)
    needs.nowUs += 1e6
    return [burst, untilRefused(attempt)]
  }

  test('abort votes for keys that are not enrolled: 200 a second', () => {
    const needs = Object.assign(needsWith(), { state: { identify() {} } })
    const gate = new Gate(needs)
    expect(burstAndRate(needs, () => gate.admit({ kind: 'transactions' }).type === 'admit')).toEqual([200, 200])
  })

  test("strangers: 10 MB a second together, with three seconds' worth at once; then 20 KB for each link, with five", () => {
    const needs = needsWith()
    const strangers = new StrangerBudgets(needs)
    // A frame itself costs as much as 2,000 characters.
    const send = (link, bytes) => () => strangers.admitsFrame(link, bytes - 2000)
    expect(burstAndRate(needs, send({}, 1e6))).toEqual([30, 10])
    const link = {}
    expect(untilRefused(send(link, 10_000))).toBe(10)
    needs.nowUs += 1e6
    untilRefused(send({}, 1e6))
    expect(untilRefused(send(link, 10_000))).toBe(2)
  })

  test.each([
    ['a member, with f = 1', 1, 'member-1', [100, 50]],
    ['a member, with f = 2', 2, 'member-1', [100, 25]],
    ["callers, besides a new link's own 2.5, rounded up", 1, undefined, [100 + 3, 25]],
  ])('useless megabytes from %s', (_, f, remoteKey, expected) => {
    const needs = needsWith(f)
    const floods = new FloodBudgets(needs)
    const link = { remoteKey }
    const send = () => floods.admits(link) && (floods.meter(link, 1e6 - 2000, () => []), true)
    expect(burstAndRate(needs, send)).toEqual(expected)
  })
})

describe('frames', () => {
  const keys = [1, 2].map((seed) => keyPairFromSeed(new Uint8Array(32).fill(seed)))
  const members = keys.map((key, at) => ({ name: `m${at}`, key: keyOf(key), addresses: [] }))
  const genesis = { format: 1, name: 'test', timeMs: 0, timing: DEFAULT_TIMING, members, state: hashGenesisState([]) }
  const [member, client] = [members[1].key, hashHex('client')]

  /** How many of these frames, which all arrive before its next step, a replica reads and refuses as malformed. */
  async function receive(remoteKey, frames) {
    let nowUs = 0
    // Time runs fast enough that no budget is spent.
    const monotonicUs = () => (nowUs += 1e7)
    const clock = { nowUs: () => 0, monotonicUs, after: () => () => {}, defer: (action) => queueMicrotask(action) }
    const log = { info() {}, warn() {} }
    const disk = new MemoryDisk(clock)
    const replica = new Replica({ genesis, genesisState: [], key: keys[0], disk, clock, log, executor: {} })
    await new Promise((done) => replica.start(done))
    for (const frame of frames) replica.received({ remoteKey, send() {} }, frame)
    await new Promise(setImmediate)
    replica.stop()
    return replica.status().counters.malformedFrames
  }

  test('from a client: 8 Mi characters, and longer from a member', async () => {
    const padded = (length) => [encodeFrame([{ type: 'pruned', height: 0 }]).padEnd(length)]
    expect(await receive(client, padded(8 * MI))).toBe(0)
    expect(await receive(client, padded(8 * MI + 1))).toBe(1)
    expect(await receive(member, padded(8 * MI + 1))).toBe(0)
  })

  test.each([
    ['callers', 32, client],
    ['members', 64, member],
  ])('that wait, from %s: %i Mi characters, and the one that crosses that', async (_, most, sender) => {
    expect(await receive(sender, Array(70).fill('語'.repeat(MI)))).toBe(most + 1)
  })
})
