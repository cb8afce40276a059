import { describe, expect, test } from '@jest/globals'
import {
  attemptCodec,
  attemptIdCodec,
  bundleCodec,
  checkAttempt,
  checkReceipt,
  commitReceiptCodec,
  decode,
  decodeEnvelope,
  digestOfAll,
  effectsLength,
  encodeEnvelope,
  Epochs,
  eventSaltsOf,
  hashEntry,
  hashEvent,
  hashEventList,
  hashIdempotencyKey,
  isBundleValid,
  isGrantInForce,
  LIMITS,
  Malformed,
  mayGrant,
  noteSalt,
  openingsOf,
  receiptOf,
  runLength,
  transactionsOf,
  Verifier,
} from '@psephos/core'
import { genesis, keys, makeAttempt, makeEffects, makeVote, MEMBERS, network, sign, usOf } from './cast.js'

const verifier = new Verifier(network)
const epochs = new Epochs(genesis, verifier)
const MORE = [{ caller: 'bob' }, { caller: 'olga', grant: {} }]
const attemptOf = (options) => makeAttempt({ atMs: 10, more: MORE, ...options }).contents.attempt
const EVENT = { contract: 'c', name: 'paid', data: '1', to: null }

function commit(options, voters = MEMBERS) {
  const { id, contents } = makeAttempt({ atMs: 10, ...options })
  const { attempt, ids } = contents
  const effects = ids.map((_, at) =>
    makeEffects({ events: [EVENT, EVENT], outcome: { type: 'returned', results: [`${at}`] } }),
  )
  const digest = digestOfAll(openingsOf({ attempt, effects }))
  const votes = voters.map((member) => makeVote(member, id, digest, { epoch: attempt.epoch }))
  const bundle = { attempt, effects, certificate: { attempt: id, digest, votes, logged: [] } }
  return { ids, bundle, transactions: transactionsOf(network, [bundle]) }
}

describe('an attempt', () => {
  const attempt = attemptOf()
  const withIntent = (at, fields) => ({
    ...attempt,
    intents: attempt.intents.with(at, { ...attempt.intents[at], ...fields }),
  })

  test('holds from its intents’ earliest time to their deadline', () => {
    const holds = [-0.001, 0, 20_000, 20_000.001].map(
      (atMs) => !!checkAttempt(attemptOf({ atMs, more: [MORE[0]] }), verifier),
    )
    expect(holds).toEqual([false, true, true, false])
  })

  test.each([
    ['another time', { ...attempt, timeUs: usOf(11) }],
    ['another epoch', { ...attempt, epoch: 1 }],
    ['its intents in another order', { ...attempt, intents: attempt.intents.toReversed() }],
    ['another signer than its driver', { ...attempt, byDriver: sign('eve', attempt.byDriver.statement) }],
    ['a caller’s signature left out', withIntent(1, { byCaller: null })],
    [
      'a caller’s signature on another intent',
      withIntent(1, { byCaller: sign('bob', { type: 'intent', id: network }) }),
    ],
    ['an intent that was given to another driver', attemptOf({ more: [{ caller: 'bob', entrusted: 'eve' }] })],
    ['a grant to another driver', attemptOf({ more: [{ caller: 'bob', grant: { driver: keys.eve } }] })],
  ])('fails with %s', (_, other) => {
    expect(checkAttempt(attempt, verifier)).toHaveLength(3)
    expect(checkAttempt(other, verifier)).toBeUndefined()
  })

  test('carries at most 256 intents, and a lone one is written as release 0.1.0 wrote it', () => {
    const encodedWith = (count) =>
      encodeEnvelope(attemptCodec, { ...attempt, intents: Array(count).fill(attempt.intents[0]) })
    expect(JSON.parse(encodedWith(1)).at(-1)).toHaveLength(5)
    expect(decodeEnvelope(attemptCodec, encodedWith(256)).intents).toHaveLength(256)
    expect(() => decodeEnvelope(attemptCodec, encodedWith(257))).toThrow(Malformed)
  })

  test('has an id of 16 digits and a hash, with nothing around it', () => {
    const { id } = makeAttempt({ atMs: 0 })
    for (const text of [`0${id}`, `${id}0`, `9${id.slice(1)}`])
      expect(() => decode(attemptIdCodec, JSON.stringify(text))).toThrow('an attempt id')
  })
})

describe('a grant', () => {
  test('is in force from its start to its end, if those are at most a day apart', () => {
    const untilUs = 5 + LIMITS.grantMs * 1000
    expect([4, 5, untilUs, untilUs + 1].map((timeUs) => isGrantInForce({ fromUs: 5, untilUs }, timeUs))).toEqual([
      false,
      true,
      true,
      false,
    ])
    expect(isGrantInForce({ fromUs: 4, untilUs }, 5)).toBe(false)
  })

  const interactive = (args) => ({
    contract: '_ledger',
    method: 'commit',
    args: JSON.stringify(args && { ordinary: true, ...args }),
  })
  const [c, d] = [[{ contract: 'c' }], [{ contract: 'd' }]]
  test.each([
    [{ contract: 'c' }, true, true],
    [{ contract: 'd' }, true, false],
    [{ contract: '_governance', method: 'commit' }, false, false],
    [{ contract: '_ledger', method: 'deploy' }, false, false],
    [interactive({ writes: c }), true, true],
    [interactive({ reads: c, ranges: c, writes: d }), true, false],
    [interactive({ reads: d, writes: c }), true, false],
    [interactive({ ranges: d, writes: c }), true, false],
    [interactive({ reads: c, writes: c, ordinary: undefined }), true, false],
    [interactive({ reads: c, writes: c, ordinary: false }), true, false],
    [interactive(null), true, false],
  ])('covers %j: %s with no list, and %s with a list of c', (call, unlisted, listed) => {
    expect([null, ['c']].map((contracts) => mayGrant(contracts, [...c, call]))).toEqual([unlisted, listed])
  })
})

describe.each([
  ['one intent', []],
  ['three', MORE],
])('a committed attempt of %s', (_, more) => {
  const { ids, bundle, transactions } = commit({ more })
  const receipt = receiptOf(transactions.at(-1))
  const { id: another } = makeAttempt({ atMs: 10, nonce: 'other' })
  const { digest } = bundle.certificate
  const misplaced = {
    attempt: another,
    digest,
    votes: MEMBERS.map((member) => makeVote(member, another, digest)),
    logged: [],
  }

  test('has a receipt for each transaction, which shows its own outcome', () => {
    const receipts = transactions.map((one) =>
      decodeEnvelope(commitReceiptCodec, encodeEnvelope(commitReceiptCodec, receiptOf(one))),
    )
    expect(receipts.map((one) => checkReceipt(one, epochs))).toEqual(ids)
    expect(transactions).toMatchObject(
      receipts.map(({ intent, opening: { outcome }, certificate }, at) => ({
        id: ids[at],
        intent,
        effects: { outcome },
        epoch: 0,
        timeUs: usOf(10),
        certificate: { digest: certificate.digest },
      })),
    )
  })

  test.each([
    ['another intent', { intent: { ...receipt.intent, nonce: 'other' } }],
    ['another outcome', { opening: { ...receipt.opening, outcome: { type: 'returned', results: [] } } }],
    ['another rule', { opening: { ...receipt.opening, rule: { threshold: 0, parts: [] } } }],
    ['a place that its paths do not fit', { position: { index: 0, size: 2, idPath: [], digestPath: [] } }],
    ['votes for its digest on another attempt', { certificate: misplaced }],
    ['five votes', receiptOf(commit({ more }, MEMBERS.slice(1)).transactions[0])],
    ['an unknown epoch', receiptOf(commit({ more, epoch: 1 }).transactions[0])],
  ])('has no receipt with %s', (_, fields) => {
    expect(checkReceipt({ ...receipt, ...fields }, epochs)).toBeUndefined()
  })

  test('is valid only with its own effects, certificate and signatures', () => {
    const others = [
      { ...bundle, effects: bundle.effects.with(-1, makeEffects()) },
      {
        ...bundle,
        certificate: misplaced,
      },
      { ...bundle, attempt: { ...bundle.attempt, byDriver: sign('eve', bundle.attempt.byDriver.statement) } },
      commit({ more }, MEMBERS.slice(1)).bundle,
      commit({ more, epoch: 1 }).bundle,
    ]
    expect(isBundleValid(bundle, epochs)).toBe(true)
    expect(others.map((other) => isBundleValid(other, epochs))).not.toContain(true)
    const extra = encodeEnvelope(bundleCodec, { ...bundle, effects: [...bundle.effects, makeEffects()] })
    expect(() => decodeEnvelope(bundleCodec, extra)).toThrow(Malformed)
  })

  test('lets each event be checked alone, by a salt of its own', () => {
    const salts = eventSaltsOf(transactions.at(-1))
    expect(hashEventList(salts.map((salt) => hashEvent(salt, EVENT)))).toBe(receipt.opening.eventsPart)
    expect(new Set([...salts, receipt.opening.salt, receipt.opening.statePart]).size).toBe(4)
  })
})

// Stored ledgers and proofs hold these hashes, so to change one is to change a format.
test('what is hashed stays as it is', () => {
  const hashesOf = (more) => {
    const { ids, bundle } = commit({ more })
    const { attempt, digest } = bundle.certificate
    return [attempt, digest, hashEntry(attempt, ids[0], digest)]
  }
  const others = [hashIdempotencyKey('k'), hashEventList([]), noteSalt('attempt', 'nonce')]
  expect([...hashesOf([]), ...hashesOf(MORE), ...others]).toEqual([
    '1893456000010000L7H8CuOCAjGPaoGk0J97kFv2DN0FGpsviBDQshRdDbM',
    'ljV5LHBkxjUDgB74ISAODoZfm6AC_WPBMxOnflFdif0',
    'XO06eLU-YISwoMvR7MSx3pKrfpa6lyrhNCgC7Hw3S-8',
    '1893456000010000oTOtb9n5Re61nH1bIOW0w9Ne_8SbxU3OHQdEcyCdq_o',
    'JxLRZ1GgDCUDryfgo2jgIY3MH1d94O1FDgf5TMv_gQA',
    '6nv5VzOGJD3YDXAipi9UpmTBVfDOxQTrVh7oqymj2-0',
    'vmEhSxXqux532zP77-qhFlwEYd_8883tMz0jmHCOkts',
    'rP9wk_pbTG3NwVfX9obaYDASmHPUeZ9FFy7NKl0Dslo',
    'XHtL_bDk38PwAhhJcofI1s9YjvFiDuq9M97Ee7QoXr0',
  ])
})

test('all the text of an attempt and its effects counts towards its length', () => {
  const effects = makeEffects({
    reads: [['ab', 'c']],
    ranges: [['de', 'f', '']],
    writes: [['gh', 'put', 'i']],
    events: [
      { contract: '', name: 'jk', data: 'l', to: ['m'] },
      { ...EVENT, name: '' },
    ],
    outcome: { type: 'failed', message: 'no', data: 'p' },
    rule: { threshold: 0, parts: [] },
  })
  expect(effectsLength(effects)).toBe(3 + 3 + 3 + 5 + 3 + '[0,[]]'.length)
  const returning = makeEffects({ outcome: { type: 'returned', results: ['ab', 'c'] } })
  const proposing = makeEffects({ outcome: { type: 'proposed' } })
  expect(runLength({ attempt: attemptOf({ program: 'xy' }), effects: [returning, proposing] })).toBe(
    3 * 'crun'.length + 2 + 3,
  )
})
