import { afterAll, beforeAll, describe, expect, test } from '@jest/globals'
import { Batch, callCodec, encode, hashStatement, keyOf, LIMITS } from '@psephos/core'
import { connect, generateKey } from '@psephos/sdk'
import { decodeFrame, encodeFrame, hashRead } from '../../protocol/src/wire/messages.js'
import { endsOf, watchAttempts } from './attempts.js'
import { failure, startNetwork } from './network.js'

let network
beforeAll(async () => {
  network = await startNetwork({ quotas: { 'carol@member-3': { transactionsPerSecond: 0.01 } } })
})
afterAll(() => network?.stop())

test.each(['directly', 'through a gateway'])('a session is one signature, %s', async (route) => {
  const { profile, keys, nodes } = network
  let prompts = 0
  const ledger = await network.open({
    ...(route === 'directly' ? { profile } : { gateway: nodes[0].http, genesisHash: profile.genesisHash }),
    signer: { publicKey: keys.alice.publicKey, sign: async (bytes) => (prompts++, keys.alice.sign(bytes)) },
    session: { expiresIn: '1h', contracts: ['vault'] },
  })
  const { id } = await ledger.contract('vault').write({ key: route, text: 'text' })
  expect(await ledger.contract('vault').page({ prefix: route })).toMatchObject([{ value: 'text' }])
  expect((await ledger.status(id)).result).toBe(4)
  expect(prompts).toBe(1)
})

test('connect names what is wrong with a session', async () => {
  const error = await failure(
    connect({ profile: network.profile, signer: generateKey(), session: { expiresIn: '2d' } }),
  )
  expect(error).toMatchObject({ code: 'INVALID_ARGUMENT', message: expect.stringContaining("from '1m' to '24h'") })
})

test('a key in the process signs nothing more for its reads', async () => {
  const { bob } = network.keys
  const ledger = await network.as('bob')
  await ledger.whoami()
  const { sign } = bob
  bob.sign = () => Promise.reject(new Error('asked'))
  expect((await ledger.whoami()).id).toBe('bob@member-2')
  expect((await ledger.status('ab'.repeat(32))).state).toBe('unknown')
  bob.sign = sign
})

test('a caller that is over its quota costs its neighbours nothing', async () => {
  const attempts = watchAttempts(network.profile.genesisHash)
  const ledgers = await Promise.all(['alice', 'carol', 'bob'].map(network.as))
  await Promise.all(ledgers.map((ledger) => ledger.whoami()))
  const [alice, carol, bob] = ledgers.map((ledger) => (text) => ledger.contract('vault').measure({ text }))
  const ends = await endsOf([alice('a'), carol('bb'), carol('ccc'), bob('dddd')])
  expect(attempts.first(ends[0].id)).toEqual(ends.map(({ id }) => id))
  expect(ends).toMatchObject([{ result: 1 }, { result: 2 }, { code: 'RATE_LIMITED' }, { result: 4, dissent: [] }])
})

describe("a replica, asked for a read under alice's grant", () => {
  const SECOND_US = 1_000_000
  const [driver, other] = [generateKey(), generateKey()]
  const queryOf = (contract, method, args = {}) => encode(callCodec, { contract, method, args: JSON.stringify(args) })

  function sign(key, statement, genesisHash = network.profile.genesisHash) {
    const batch = new Batch(genesisHash, keyOf(key), 0)
    const signed = batch.add(statement)
    batch.finish(key.sign(batch.close()))
    return signed
  }

  /** Gives `answer`, or why it refused. Times are in seconds from now. */
  function ask({ by = driver, granter = network.keys.alice, from = -60, until = 60, at = 0, ...given } = {}) {
    const { contracts = ['vault'], topic = 'query', body = queryOf('_ledger', 'whoami'), swap, genesisHash } = given
    const nowUs = Date.now() * 1000
    const [fromUs, untilUs, timeUs, deadlineUs] = [from, until, at, 60].map((seconds) => nowUs + seconds * SECOND_US)
    const statement = { type: 'grant', driver: keyOf(driver), fromUs, untilUs, contracts }
    const read = {
      caller: keyOf(network.keys.alice),
      nonce: '',
      deadlineUs,
      topic,
      body,
      grant: hashStatement(statement),
    }
    const byCaller = sign(by, { type: 'read', id: hashRead(network.profile.genesisHash, read) })
    const grant = swap === null ? undefined : sign(granter, { ...statement, ...swap }, genesisHash)
    const { replica } = network.nodes[0]
    return new Promise((resolve) => {
      const link = {
        remoteKey: keyOf(generateKey()),
        send: (frame) => resolve(decodeFrame(frame).map(({ type, why }) => why ?? type)[0]),
      }
      replica.opened(link)
      replica.received(link, encodeFrame([{ type: 'ask', read, byCaller, grant, epoch: 0, timeUs }]))
    })
  }

  const seal = { topic: 'seal', body: '[0]' }
  test.each([
    ['answers', {}, 'answer'],
    ['answers a service', seal, 'answer'],
    ['refuses another driver', { by: other }, 'signature'],
    ["refuses another key's grant", { granter: other }, 'signature'],
    ["refuses another network's grant", { genesisHash: 'ab'.repeat(32) }, 'signature'],
    ['refuses a grant that was swapped', { swap: { contracts: null } }, 'signature'],
    ['refuses a grant that was left out', { swap: null }, 'signature'],
    ['refuses one that has ended', { until: -10 }, 'stale'],
    ['refuses one that has ended, at a timestamp within it', { ...seal, until: -10, at: -20 }, 'stale'],
    ['refuses a timestamp outside it', { ...seal, at: -70 }, 'stale'],
    ['refuses one that has not begun', { from: 30 }, 'stale'],
    ['refuses one of more than a day', { until: LIMITS.grantMs / 1000 }, 'stale'],
    ['refuses a contract that is not listed', { contracts: ['a'], body: queryOf('vault', 'page') }, 'signature'],
    ['refuses its table', { contracts: ['a'], body: queryOf('_ledger', 'get', { contract: 'vault' }) }, 'signature'],
    ['refuses a listed built-in', { contracts: ['_proposals'], body: queryOf('_proposals', 'list') }, 'signature'],
    ['refuses a block', { topic: 'header', body: '[1]' }, 'signature'],
    ['refuses a question that it cannot read', { body: '{' }, 'signature'],
  ])('%s', async (_, given, expected) => {
    expect(await ask(given)).toBe(expected)
  })
})
