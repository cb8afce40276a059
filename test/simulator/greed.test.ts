import { expect, test } from '@jest/globals'
import { attemptIdOf, hash, LIMITS, Malformed } from '@psephos/core'
import { decodeFrame, encodeFrame } from '@psephos/protocol'
import { Forger } from './actors/forger.js'
import { recognise } from './inspect.js'
import { runCall, startCluster } from './start.js'
import { ROWS } from './workload/program.js'

// One faulty member, with well-formed messages that ask for more than their share of memory or time.
const UPDATE = [['mix', `${ROWS}a`, 1]]
const MIB = 1024 * 1024

function commit(cluster, user, steps = UPDATE) {
  const call = runCall(cluster, user, steps, 1000)
  expect(call.result.type).toBe('committed')
  return call.result.receipt.certificate
}

test('one frame cannot ask for more than a link can carry', () => {
  const { cluster, alice } = startCluster()
  const { attempt } = commit(cluster, alice, [['oppose', ['x'.repeat(MIB - 100)]]])
  const [faulty, victim] = cluster.nodes
  let sent = 0
  victim.host.tamper = (frame) => (frame.length < MIB / 2 ? [frame] : ((sent += frame.length), []))
  cluster.network.send(faulty.host, victim.host, encodeFrame(Array(100).fill({ type: 'fetch', attempt })))
  cluster.run(50)
  expect(sent).toBeGreaterThan(16 * MIB)
  expect(sent).toBeLessThan(34 * MIB)
})

test.each(['a member', 'a caller'])('%s that keeps asking about a large transaction is cut off, alone', (who) => {
  const { cluster, alice } = startCluster()
  const [faulty, victim] = cluster.nodes
  let request
  cluster.eavesdroppers.push((frame, from) => from === alice.host && frame.includes('"attempt"') && (request ??= frame))
  const { attempt } = commit(cluster, alice, [['oppose', ['x'.repeat(MIB - 100)]]])
  cluster.run(20)
  let sent = 0
  const isMember = who === 'a member'
  const link = { remoteKey: isMember ? faulty.member.key : undefined, send: (frame) => (sent += frame.length) }
  recognise(victim, link)
  const frame = isMember ? encodeFrame([{ type: 'fetch', attempt }]) : request
  for (let asked = 0; asked < 200; asked++) {
    victim.replica.received(link, frame)
    cluster.run(0.1)
  }
  expect(sent / MIB).toBeGreaterThan(40)
  expect(sent / MIB).toBeLessThan(100)
  expect(victim.replica.status().counters.floodFramesDropped).toBeGreaterThan(100)
  expect(commit(cluster, alice).logged).toEqual([])
})

test('a source that pads its replies cannot keep a replica behind', () => {
  const { cluster, alice } = startCluster()
  const [absent, ...others] = cluster.nodes
  absent.crash()
  commit(cluster, alice)
  cluster.run(3000)
  let faulty
  const pad = (message, host) => {
    if (message.type !== 'blocks' || (faulty ??= host) !== host) return message
    host.lagUs = 300_000
    const { block } = message.pieces[0]
    const padding = {
      block: { ...block, header: { ...block.header, height: 0 } },
      firstChunk: 0,
      chunks: [' '.repeat(MIB)],
    }
    return { type: 'blocks', pieces: [padding, { block, firstChunk: 0, chunks: [] }], seal: null, more: true }
  }
  for (const { host } of others) host.tamper = (frame) => [encodeFrame(decodeFrame(frame).map((one) => pad(one, host)))]
  absent.start()
  const height = () => absent.replica.status().height
  cluster.run(2000)
  expect(height()).toBe(0)
  cluster.run(4000)
  expect(height()).toBe(1)
})

test('a vote cannot carry a rule of any size into a certificate', () => {
  const { cluster } = startCluster()
  const frameWith = (width) => {
    const inner = { threshold: 1, parts: Array(LIMITS.members).fill(['m'.repeat(64), 1]) }
    const rule = { threshold: 1, parts: Array(width).fill([inner, 1]) }
    const statement = { type: 'commit', attempt: attemptIdOf('', 0, 1), digest: hash(''), rule }
    return encodeFrame([
      { type: 'vote', vote: new Forger(cluster, cluster.nodes[0].key).sign(statement, 0), openings: [] },
    ])
  }
  expect(decodeFrame(frameWith(3))).toHaveLength(1)
  expect(() => decodeFrame(frameWith(4))).toThrow(Malformed)
})

test('a frame cannot hold trees that no one has signed', () => {
  const tree = [513, [512], [['time', '', 0]], [hash('')]]
  expect(() => decodeFrame(JSON.stringify([1, [tree], [], []]))).toThrow('a signature on every tree')
})
