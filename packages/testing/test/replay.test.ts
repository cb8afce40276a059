import { expect, test } from '@jest/globals'
import { keyOf, toBytes, hashHex, verifyEd25519 } from '@psephos/core'
import { decodeFrame, encodeFrame } from '@psephos/protocol'
import { approveWith, deployWith } from '@psephos/sdk/governance'
import { keyFromSeed } from '@psephos/sdk/keys/secret-key'
import { Ledger } from '@psephos/sdk/ledger'
import { generateKey } from 'psephos'
import { policy } from 'psephos/contract'
import { newcomer } from '../../../contracts/test/consortium.js'
import { VirtualClock } from '../src/clock.js'
import { artifactOf } from '../src/code.js'
import { startConsortium } from '../src/consortium.js'

const keyFor = (name) => keyFromSeed(toBytes(hashHex(name), 'hex'))
const MEMBERS = ['acme', 'globex']

/** Networks that differ in when they were founded, and in nothing else: they have the very same keys. */
async function foundedAt(timeMs) {
  let count = 0
  const keyring = { create: () => keyFor(`node ${count++}`), verify: verifyEd25519 }
  const members = MEMBERS.map((name) => ({
    name,
    users: [{ name: 'officer', key: keyOf(keyFor(name)), roles: ['officer'] }],
  }))
  const shards = [{ name: 'main', members, artifacts: [] }]
  return (await startConsortium({ shards, keyring, clock: new VirtualClock(timeMs) })).networks[0]
}

async function answersTo(frames, network) {
  const answers = []
  const link = { remoteKey: undefined, send: (frame) => answers.push(...decodeFrame(frame)) }
  const { replica } = network.nodes[0]
  replica.opened(link)
  for (const frame of frames) replica.received(link, frame)
  await network.connection.sleep(10)
  await network.close()
  return answers
}

test('no privileged call can be replayed on another network that has the same keys', async () => {
  const network = await foundedAt(2_000_000_000_001)
  const frames = []
  const { replica } = network.nodes[0]
  const receive = replica.received.bind(replica)
  replica.received = (link, frame) => {
    // A greeting may share a frame with an attempt, and another network refuses that for a reason of its own.
    const attempts = decodeFrame(frame).filter(({ type }) => type === 'attempt')
    if (!link.remoteKey && attempts.length > 0) frames.push(encodeFrame(attempts))
    receive(link, frame)
  }
  const officers = MEMBERS.map((name) => Ledger.over(network.connection, keyFor(name)))
  const { users, members, contracts, proposals } = officers[0]
  await users.add({ name: 'dave', key: generateKey() })
  await users.setRoles('dave@acme', ['officer'])
  await users.rotate('dave@acme', generateKey())
  await users.revoke('dave@acme')
  await users.setThreshold(1)
  await deployWith(officers, [await artifactOf(policy({ name: 'rules', governs: [] }))])
  await approveWith(officers, await contracts.retire('rules'))
  await contracts.upgradeExecution(3)
  await members.remove('globex')
  await members.setAddress('acme', ['/ip4/127.0.0.1/tcp/7400'])
  await members.rotateNodeKey('acme', generateKey())
  await proposals.cancel((await members.replaceBoard('globex', newcomer(''))).id)
  await officers[1].proposals.reject((await members.add(newcomer('initech'))).id)
  await Promise.all([...officers.map((officer) => officer.close()), network.close()])

  const elsewhere = await answersTo(frames, await foundedAt(2_000_000_000_000))
  expect(elsewhere.length).toBeGreaterThanOrEqual(20)
  expect(new Set(elsewhere.map(({ type, why }) => `${type} ${why}`))).toEqual(new Set(['refused signature']))
  // The frames themselves are sound: a copy of their own network votes for them.
  const [answer] = await answersTo(frames.slice(0, 1), await foundedAt(2_000_000_000_001))
  expect(answer.vote.statement.type).toBe('commit')
})
