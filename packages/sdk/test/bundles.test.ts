import { fileURLToPath } from 'node:url'
import { afterAll, beforeAll, beforeEach, expect, test } from '@jest/globals'
import { decodeEnvelope, encodeEnvelope } from '@psephos/core'
import { verifyReceipt } from '@psephos/sdk'
import { approve, defineVoter } from 'psephos/contract'
import { testLedger } from 'psephos/testing'
import { proofCodec } from '../src/receipts/proof.js'
import { endsOf, watchAttempts } from './attempts.js'
import { collect, failure } from './network.js'

const CODE = ['bazaar', 'bazaar-rules'].map((name) => fileURLToPath(new URL(`contracts/${name}.ts`, import.meta.url)))
const USERS = Array.from({ length: 14 }, (_, at) => `user-${at}`)
/** `members('member-5')`, as it is encoded. */
const RULE = '[1,[["member-5",1]]]'
const dislikes = (...words) => ({ 'bazaar-rules': { dislikes: words } })

let kit, attempts
let voterAnswers = Promise.resolve()
const slow = defineVoter({
  governs: ['bazaar'],
  timeoutMs: 60_000,
  check: (tx) => (tx.args.name?.startsWith('slow') ? voterAnswers.then(() => approve()) : approve()),
})

beforeAll(async () => {
  kit = await testLedger({
    contracts: CODE,
    members: 6,
    users: [...USERS, 'leaver'],
    settings: {
      'member-1': dislikes('rejected'),
      'member-2': dislikes('rejected'),
      'member-3': dislikes('rejected', 'disputed'),
    },
    voters: { 'member-4': [slow], 'member-5': [slow], 'member-6': [slow] },
  })
  attempts = watchAttempts(kit.genesisHash)
})
afterAll(() => kit?.close())

const as = (user) => kit.as(USERS[user] ?? user)
const bazaar = (user) => as(user).contract('bazaar')
const open = (user, name, options?) => bazaar(user).open({ name }, options)
const keeperOf = (name) => bazaar('auditor-1').keeper({ name })

/** A driver keeps a caller apart for a while after a vote has named it. */
beforeEach(async () => {
  kit.clock.advance('3s')
  await as('alice').height()
  await Promise.all(USERS.map((_, user) => bazaar(user).toil({ rounds: 0 })))
})

/** Starts the calls in one turn, checks that they left in one attempt in this order, and gives how each ended. */
async function together(...calls) {
  const ends = await endsOf(calls)
  const first = attempts.first(ends[0].id)
  expect(first).toHaveLength(calls.length)
  // A repeat is told the id of the transaction that it repeats.
  const isRepeat = (end, at) => ends.findIndex(({ id }) => id === end.id) < at || !first.includes(end.id)
  ends.forEach((end, at) => isRepeat(end, at) || expect(first[at]).toBe(end.id))
  return ends
}

const dissentOn = (name) => [{ member: 'member-3', reason: `reason-against-${name}` }]
const KINDS = {
  plain: (name) => ({ result: `result-of-${name}`, dissent: [] }),
  ruled: (name) => ({ result: `result-of-${name}`, dissent: [], certificate: { path: 'slow' } }),
  disputed: (name) => ({ result: `result-of-${name}`, dissent: dissentOn(name) }),
  slow: (name) => ({ result: `result-of-${name}`, dissent: [] }),
  failing: (name) => ({ code: 'CONTRACT_FAILED', reason: 'CLOSED', data: { about: `failure-of-${name}` } }),
  parked: () => ({ code: 'NEEDS_APPROVAL' }),
  rejected: (name) => ({
    code: 'POLICY_REJECTED',
    reasons: Object.fromEntries([1, 2, 3].map((number) => [`member-${number}`, `reason-against-${name}`])),
  }),
  invalid: () => ({ code: 'INVALID_ARGUMENT', path: 'cost' }),
}
const STATES = { failing: 'failed', parked: 'proposed', rejected: 'rejected', invalid: 'dropped' }

let runs = 0
test.each([
  ['commits whole', 'plain failing disputed ruled parked plain', true],
  ['waits for a slow voter', 'plain slow failing plain', true],
  ['has only disputed calls', 'disputed disputed', true],
  ['begins with a call that is turned away', 'invalid plain ruled', false],
  ['has every kind', 'plain rejected failing disputed invalid ruled slow parked rejected plain', false],
])('in a bundle that %s, each call ends as it would have alone', async (_, list, commitsWhole) => {
  const run = ++runs
  voterAnswers = new Promise((resolve) => kit.clock.timeline.awaited(100, resolve))
  const calls = list.split(' ').map((kind, user) => ({ kind, user, name: `${kind}-${run}-${user}.` }))
  const ends = await together(
    ...calls.map(({ kind, user, name }) => bazaar(user).open({ name, cost: kind === 'invalid' ? 'x' : undefined })),
  )
  expect(new Set(ends.map(({ id }) => id)).size).toBe(calls.length)
  expect(attempts.last(ends[0].id).length === calls.length).toBe(commitsWhole)
  const height = await as('alice').height()
  const events = await collect(as('alice').events({ contract: 'bazaar', until: height }))

  for (const { kind, user, name } of calls) {
    const [end, ledger, wrote] = [ends[user], as(user), !STATES[kind]]
    const { id } = end
    expect(end).toMatchObject(KINDS[kind](name))
    const status = await ledger.status(id)
    expect(status).toMatchObject({ id, state: STATES[kind] ?? 'sealed', ...(wrote && { result: end.result }) })
    expect(await keeperOf(name)).toBe(wrote ? `${USERS[user]}@member-1` : undefined)
    const own = wrote ? [{ id, data: `event-of-${name}` }] : []
    expect(events.filter((event) => event.id === id)).toMatchObject(own)
    expect(kit.events({ contract: 'bazaar' }).filter((event) => event.id === id)).toMatchObject(own)
    expect(await ledger.history('bazaar', 'stalls', name, { until: height })).toMatchObject(wrote ? [{ id }] : [])

    const shown = [end, status, end.message, status.error?.message]
    if (kind === 'rejected' || kind === 'invalid') expect((await failure(ledger.proof(id))).code).toBe('NOT_FOUND')
    else {
      const proof = await ledger.proof(id, { sealed: true })
      const verify = () => verifyReceipt(JSON.stringify(proof), kit.genesisHash)
      if (!wrote) expect(verify).toThrow(expect.objectContaining({ id, code: end.code }))
      else expect(verify()).toMatchObject({ id, result: end.result, events: [{ data: `event-of-${name}` }] })
      const against = wrote ? verify().certificate.votes.filter(({ cause }) => cause === 'policy') : []
      expect(against).toMatchObject(kind === 'disputed' ? dissentOn(name) : [])
      expect(proof.evidence.includes(RULE)).toBe(kind === 'ruled')
      expect((await failure(as(13).proof(id))).code).toBe('UNAUTHORIZED')
      shown.push(proof)
    }
    // A name is part of its call's row, result, event, failure and reasons.
    const text = JSON.stringify(shown)
    for (const other of calls.filter((other) => other.user !== user)) {
      for (const secret of [ends[other.user].id, other.name, as(other.user).publicKey, `${USERS[other.user]}@`])
        expect(text).not.toContain(secret)
    }
  }
})

test('a proof that has lost its votes does not pass by calling itself old', async () => {
  const { id } = await open(0, 'disputed-and-edited')
  const proof = await as(0).proof(id)
  const whole = decodeEnvelope(proofCodec, proof.evidence)
  const { receipt } = whole.evidence
  const stripped = { ...receipt, certificate: { ...receipt.certificate, votes: [] } }
  const evidence = { ...whole.evidence, receipt: stripped, inclusion: null }
  for (const version of [1, 2]) {
    const edited = { ...proof, version, evidence: encodeEnvelope(proofCodec, { ...whole, evidence }) }
    expect(() => verifyReceipt(edited, kit.genesisHash)).toThrow('commit quorum of votes')
  }
})

test('a repeat gets the earlier receipt, and a reused key its error', async () => {
  const earlier = await open(1, 'once', { idempotencyKey: 'a' })
  const reused = await open(2, 'first', { idempotencyKey: 'a' })
  const ends = await together(
    open(0, 'before'),
    open(1, 'once', { idempotencyKey: 'a' }),
    open(2, 'second', { idempotencyKey: 'a' }),
    open(3, 'after', { idempotencyKey: 'a' }),
  )
  expect(ends).toMatchObject([
    { result: 'result-of-before' },
    { id: earlier.id, result: 'result-of-once' },
    { id: reused.id, code: 'IDEMPOTENCY_MISMATCH' },
    { result: 'result-of-after' },
  ])
})

test('of two calls with one idempotency key, one commits and both get its receipt', async () => {
  const twin = () => open(1, 'twin', { idempotencyKey: 'b' })
  const [, ...twins] = await together(open(0, 'beside-twins'), twin(), twin())
  expect(twins).toMatchObject([0, 1].map(() => ({ id: twins[0].id, result: 'result-of-twin' })))
  expect(kit.events().filter(({ data }) => data === 'event-of-twin')).toHaveLength(1)
})

test('a key that a rejected neighbour would have used stays free', async () => {
  const options = { idempotencyKey: 'c' }
  const ends = await together(open(1, 'rejected-key', options), open(1, 'kept-key', options))
  expect(ends).toMatchObject([{ code: 'POLICY_REJECTED' }, { result: 'result-of-kept-key' }])
})

test('a spending limit is used up by an earlier neighbour, unless that is rejected', async () => {
  const spend = (user, name) => bazaar(user).open({ name, cost: 60 })
  expect(await together(spend(4, 'spent'), spend(4, 'overspent'), spend(5, 'own-limit'))).toMatchObject([
    { result: 'result-of-spent' },
    { message: expect.stringContaining('over the allowance') },
    { result: 'result-of-own-limit' },
  ])
  expect(await together(spend(6, 'rejected-spend'), spend(6, 'within'))).toMatchObject([
    { code: 'POLICY_REJECTED' },
    { result: 'result-of-within' },
  ])
})

test('a scan sees the neighbours before it, and none that failed or come after', async () => {
  const survey = (prefix) => bazaar(0).survey({ prefix })
  const ends = await together(
    survey('row-'),
    open(1, 'row-1'),
    open(2, 'failing-row'),
    survey('row-'),
    survey('failing-row'),
    open(3, 'row-2'),
  )
  expect([0, 3, 4].map((at) => ends[at].result)).toEqual([[], ['row-1'], []])
})

test("each call has its own fuel, however much a bundle's calls use", async () => {
  const toil = (user, rounds) => bazaar(user).toil({ rounds })
  const ends = await together(open(0, 'light'), toil(1, 100_000), toil(2, 2 ** 40), toil(3, 100_000), open(4, 'last'))
  const sum = { result: 4_999_950_000 }
  expect(ends).toMatchObject([{ result: 'result-of-light' }, sum, { code: 'LIMIT_EXCEEDED' }, sum, { dissent: [] }])
  expect(attempts.last(ends[0].id)).not.toContain(ends[4].id)
})

/** Its calls wait for its own signature as governance calls do, and so keep their place among them. */
const signing = (user) =>
  kit.as(USERS[user] ?? user, { session: { expiresIn: '1h', contracts: ['other'] } }).contract('bazaar')

test('a user that an earlier neighbour revokes is turned away, and no one else', async () => {
  const ends = await together(
    as('officer-1').contract('_identity').revoke({ id: 'leaver@member-1' }),
    signing('leaver').open({ name: 'too-late' }),
    signing(0).open({ name: 'bystander' }),
  )
  expect(ends).toMatchObject([{ dissent: [] }, { code: 'UNAUTHORIZED' }, { result: 'result-of-bystander' }])
  expect(await keeperOf('too-late')).toBeUndefined()
})

test('a change of membership ends its bundle, and the calls after it commit in the next epoch', async () => {
  const change = as('officer-2')
    .contract('_members')
    .setAddress({ name: 'member-2', addresses: ['/dns/moved/tcp/1'] })
  const { proposalId: id } = await failure(change)
  for (const officer of ['officer-1', 'officer-3']) await as(officer).proposals.approve(id)
  const ends = await together(
    signing(0).open({ name: 'old-epoch' }),
    as('officer-4').contract('_proposals').approve({ id }),
    as('officer-4').contract('_ledger').enact({ id }),
    signing(1).open({ name: 'new-epoch' }),
  )
  expect(ends).toMatchObject([0, 0, 0, 1].map((epoch) => ({ dissent: [], certificate: { epoch } })))
  for (const [user, { id, result }] of [ends[0], ends[3]].entries())
    expect(verifyReceipt(await as(user).proof(id, { sealed: true }), kit.genesisHash).result).toBe(result)
})
