import { describe, expect, test } from '@jest/globals'
import { encode, membersCodec } from '@psephos/core'
import { Client, decodeFrame, encodeFrame } from '@psephos/protocol'
import { hashAnswer } from '../../../packages/protocol/src/wire/messages.js'
import { Forger } from '../actors/forger.js'
import { epochsOf } from '../inspect.js'
import { runCall, startCluster } from '../start.js'
import { callOf, ROWS } from '../workload/program.js'
import { Host } from '../world/network.js'

const FORGED = { type: 'body', body: 'forged', basis: '' }

function connect(cluster, { host = new Host('bob'), since = undefined } = {}) {
  const { id: network, callers, jitter, keys } = cluster
  const random = (length) => jitter.bytes(length)
  const clock = cluster.network.boot(host)
  const client = new Client({ network, key: callers.bob, clock, random, verify: keys.verify, since })
  cluster.attach(host)
  cluster.network.listen(host, client)
  cluster.run(100)
  return { client, host }
}

function outcomeOf(cluster, start) {
  let result
  start((given) => (result = given))
  cluster.run(3000)
  return result
}

const rewriting = (rewrite) => (frame) => encodeFrame(decodeFrame(frame).flatMap(rewrite))

describe('a relay that handles the time', () => {
  test('cannot pass off what members signed for another client', () => {
    const { cluster, alice } = startCluster()
    const times = new Map()
    alice.host.intercept = (frame, from) => {
      for (const { time } of decodeFrame(frame)) if (time) times.set(from, time)
      return frame
    }
    cluster.run(2500)
    const host = new Host('bob')
    host.intercept = (frame, from) => rewriting((welcome) => ({ ...welcome, time: times.get(from) }))(frame)
    const { client } = connect(cluster, { host })
    expect([times.size, client.isReady]).toEqual([6, false])
    host.intercept = undefined
    cluster.run(300)
    expect(client.nowUs()).toBe(cluster.nowUs)
  })

  test.each([0, 3e6, -3e6, 600e6])(
    'gains nothing by holding either half of a round trip: clock %d µs off',
    (skewUs) => {
      for (const isOutward of [true, false]) {
        const { cluster } = startCluster()
        const host = new Host('bob')
        host.wall.skewUs = skewUs
        for (const slow of isOutward ? [host] : cluster.nodes.map((node) => node.host)) slow.lagUs = 8e6
        const { client } = connect(cluster, { host })
        cluster.run(9000)
        expect(client.isReady).toBe(true)
        expect(client.nowUs() - cluster.nowUs).toBeLessThanOrEqual(250_000)
        expect(client.freshUs() - cluster.nowUs).toBeGreaterThanOrEqual(-100_000)
      }
    },
  )
})

describe('a relay that hides a change of membership, and holds retired keys', () => {
  /** Gives a client that connected before the change or after it, and hears only the relay from then on. */
  function deceive(stolen, { isEarly = false, remembers = false }) {
    const { cluster, alice } = startCluster({ observers: 5 })
    const host = new Host('bob')
    const early = isEarly && connect(cluster, { host }).client
    const genesis = cluster.genesis
    host.intercept = rewriting((message) => (message.type === 'welcome' ? { ...message, changes: [] } : []))
    runCall(cluster, alice, [
      [
        'members',
        encode(
          membersCodec,
          cluster.nodes.slice(5).map(({ member }) => member),
        ),
      ],
    ])
    cluster.run(3000)

    const lies = (message, sign) => {
      if (message.type === 'hello') {
        const time = sign({ type: 'time', challenge: message.challenge, timeUs: cluster.nowUs })
        return { type: 'welcome', time, genesis, changes: [] }
      }
      if (message.type === 'ask') {
        const { byCaller, timeUs } = message
        const byMember = sign({ type: 'answer', read: byCaller.statement.id, timeUs, hash: hashAnswer(FORGED) })
        return { type: 'answer', answer: FORGED, byMember }
      }
      if (message.type !== 'attempt') return []
      const { attempt } = message.attempt.byDriver.statement
      const statement = { type: 'abort', attempt, reason: 'policy', detail: 'forged', path: '' }
      return { type: 'vote', vote: sign(statement), openings: [] }
    }
    host.tamper = (frame, to) => {
      const node = cluster.nodes.slice(0, stolen).find((one) => one.host === to)
      if (!node) return [frame]
      const forger = new Forger(cluster, node.key)
      const reply = rewriting((message) => lies(message, (statement) => forger.sign(statement, 0)))(frame)
      cluster.timeline.after(1, () => host.listener.received({ remoteKey: to.key }, reply))
      return []
    }
    const since = remembers ? epochsOf(cluster.nodes[5]).mark : undefined
    return { cluster, client: early || connect(cluster, { host, since }).client }
  }

  const read = ({ cluster, client }, agreement, accept = undefined) => {
    const request = { signer: cluster.callers.bob, topic: 'feed', body: '', timeoutMs: 1000, agreement, accept }
    return outcomeOf(cluster, (done) => client.read(request, done)).type
  }

  test.each([false, true])('forges no read with fewer than n-f of them; the client came early: %s', (isEarly) => {
    const deceived = deceive(4, { isEarly })
    const seen = []
    const results = ['one', 'oneCorrect', 'commit'].map((how) => read(deceived, how, (one) => void seen.push(one)))
    expect([results, seen]).toEqual([Array(3).fill('unavailable'), []])
  })

  test.each([
    [4, 'unknown'],
    [5, 'rejected'],
  ])('with %d of them, a call that they abort is %s', (stolen, type) => {
    const { cluster, client } = deceive(stolen, { isEarly: true })
    const request = { signer: cluster.callers.bob, calls: [callOf([['put', `${ROWS}a`, 1]])], timeoutMs: 1000 }
    expect(outcomeOf(cluster, (done) => client.transact(request, done)).type).toBe(type)
  })

  test('with n-f of them, fools only a client that has not seen a later epoch', () => {
    expect(read(deceive(5, {}), 'oneCorrect')).toBe('answered')
    const deceived = deceive(5, { remembers: true })
    expect(read(deceived, 'oneCorrect')).toBe('unavailable')
    expect(deceived.client.doubt).toContain('the profile has seen epoch 1')
  })
})

test('a client follows no history but the one that it remembers', () => {
  const { cluster, alice } = startCluster()
  runCall(cluster, alice, [['members', encode(membersCodec, cluster.genesis.members.slice(1))]])
  cluster.run(3000)
  const { mark } = epochsOf(cluster.nodes[1])
  const isReady = (since, name) => connect(cluster, { since, host: new Host(name) }).client.isReady
  expect([isReady(mark, 'bob'), isReady({ ...mark, header: cluster.id }, 'carol')]).toEqual([true, false])
})

test('a client that was suspended asks the time before it sets a deadline', () => {
  const { cluster } = startCluster()
  const { client, host } = connect(cluster)
  expect(client.isTimeInDoubt).toBe(false)
  const monotonicUs = host.process.monotonicUs.bind(host.process)
  host.process.frozenUntilUs = cluster.timeline.nowUs + 60e6
  cluster.run(59_999)
  host.process.monotonicUs = () => monotonicUs() - 59_999_000
  expect(client.isTimeInDoubt).toBe(true)
  const errorUs = outcomeOf(cluster, (done) => client.askTime(() => done(client.nowUs() - cluster.nowUs)))
  expect([errorUs, client.isTimeInDoubt]).toEqual([0, false])
})
