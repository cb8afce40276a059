import { expect, test } from '@jest/globals'
import { quorumsOf } from '@psephos/core'
import { Downloads } from '../src/admission/downloads.js'
import { FloodBudgets } from '../src/admission/floods.js'

const MIB = 1024 * 1024

/** What the budgets need, with a clock that `during` moves a millisecond at a time. */
function setUp(f = 1) {
  let nowUs = 0
  let timers = []
  const output = { length: 0 }
  const needs = {
    clock: { monotonicUs: () => nowUs, after: (ms, action) => timers.push({ atUs: nowUs + ms * 1000, action }) },
    verifier: { checks: 0 },
    counters: { floodFramesDropped: 0 },
    peers: {
      seatOf: () => undefined,
      key: 'self',
      output,
      committee: { quorums: quorumsOf(5 * f + 1, { f, t: f }), memberOf: () => undefined },
      isMember: ({ remoteKey }) => remoteKey?.startsWith('member') ?? false,
    },
    state: { identify: () => ({ roles: ['observer'] }) },
  }
  const floods = (needs.floods = new FloodBudgets(needs))
  return {
    needs,
    output,
    downloads: new Downloads(needs),
    /** Whether a frame of one message was handled. */
    send(link, { length = 100, checks = 0, reply = 0, useful = false }) {
      let handled = false
      const handle = () => {
        needs.verifier.checks += checks
        output.length += reply
        if (useful) floods.excuse(length)
        return (handled = true)
      }
      if (floods.admits(link)) floods.meter(link, length, () => [{}], handle)
      return handled
    },
    during(seconds, action) {
      for (const endUs = nowUs + seconds * 1e6; nowUs < endUs; nowUs += 1000) {
        const due = timers.filter(({ atUs }) => atUs <= nowUs)
        timers = timers.filter((timer) => !due.includes(timer))
        for (const timer of due) timer.action()
        action()
      }
    },
  }
}

// Each costs 10 ms, and there is a second's worth to spend at once.
const FLOODS = { forgeries: { checks: 200 }, 'large frames': { length: 1e6 }, 'large replies': { reply: 1e6 } }

test.each(Object.keys(FLOODS))('%s from f members get half a core, and other members lose nothing', (kind) => {
  for (const f of [1, 4]) {
    const { send, during } = setUp(f)
    let handled = 0
    during(4, () => {
      handled += send({ remoteKey: 'member-1' }, FLOODS[kind])
      if (!send({ remoteKey: 'member-2' }, { checks: 1 }) || !send({ remoteKey: 'self' }, FLOODS[kind])) handled = NaN
    })
    expect(Math.abs(handled - (100 + 200 / f))).toBeLessThan(3)
  }
})

test.each(Object.keys(FLOODS))('%s on many links get a quarter of a core, and a busy caller loses nothing', (kind) => {
  const { send, during } = setUp()
  const [busy, ...links] = Array.from({ length: 11 }, () => ({}))
  let handled = 0
  during(4, () => {
    for (const link of links) handled += send(link, FLOODS[kind])
    if (!send(busy, { length: MIB, checks: 100, useful: true }) || !send(busy, { length: 0, useful: true }))
      handled = NaN
    if (!send(busy, {})) handled = NaN
  })
  // Each new link has 25 ms of its own, and so begins three.
  expect(Math.abs(handled - (200 + 3 * links.length))).toBeLessThan(3)
})

test('blocks are served at 32 MiB a second to each member, and a request that comes too soon is only delayed', () => {
  const { downloads, output, during } = setUp()
  const served = { 'member-1': 0, 'member-2': 0, 'guest-1': 0, 'guest-2': 0, undefined: 0 }
  const ask = (remoteKey, then) =>
    downloads.pace({ remoteKey }, 'sync', () => {
      output.length += MIB
      served[remoteKey]++
      then?.()
    })
  let isAnswered = true
  during(4, () => {
    for (const key of ['member-1', 'guest-1', 'guest-2', undefined]) ask(key)
    // It asks again only once it is answered, as one that catches up does.
    if (!isAnswered) return
    isAnswered = false
    ask('member-2', () => (isAnswered = true))
  })
  for (const count of [served['member-1'], served['member-2'], served['guest-1'] + served['guest-2']])
    expect(Math.abs(count - (64 + 4 * 32))).toBeLessThan(5)
  expect(served.undefined).toBe(0)
})
