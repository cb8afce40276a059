import { expect, test } from '@jest/globals'
import { Committee, faultsOf } from '@psephos/core'
import { keys, makeAttempt, membersOf, sign, USERS, usOf } from '../../core/test/cast.js'
import { HeldBodies } from '../src/admission/held-bodies.js'
import { SentBody } from '../src/client/sent-body.js'
import { hashBody } from '../src/wire/body.js'
import { createContext, linkTo } from './harness/context.js'

const { ids, attempt } = makeAttempt({ atMs: 1, program: 'large' }).contents
const name = hashBody(attempt.intents, ids)
const body = { intents: attempt.intents, byDriver: sign('alice', { type: 'body', body: name }) }

test.each([
  ['other calls', 'other'],
  ['too much text', 'x'.repeat(3 * 1024 * 1024)],
])('a member that passes on a body with %s gets it refused by no other', (_, args) => {
  const context = createContext()
  const bodies = new HeldBodies({
    ...context,
    peers: { ...context.peers, refuse: (link, about, why) => context.peers.send(link, { type: 'refused', why }) },
    time: { nowUs: () => usOf(1) },
    gate: { payerOf: () => USERS.alice },
    floods: { excuse() {} },
  })
  const [{ intent }] = body.intents
  bodies.seek(linkTo('alice'), { body: name, holder: keys.m2 })
  bodies.receive({
    ...body,
    intents: [{ intent: { ...intent, calls: [{ ...intent.calls[0], args }] }, byCaller: null }],
  })
  bodies.receive(body)
  expect(context.sent.map(({ to, type }) => `${type} to ${to}`)).toEqual(['fetchBody to m2', 'holding to alice'])
})

test('a driver gives up a body on the word of two of three members, and not of one', () => {
  const context = {
    epochs: { current: new Committee(0, membersOf(['m1', 'm2', 'm3']), faultsOf(3)) },
    listeners: new Map(),
    sign: (statement) => sign('alice', statement),
  }
  const sent = new SentBody(context, [{ ...body.intents[0], id: ids[0] }], { take() {} })
  const placements = []
  sent.place((placement) => placements.push(placement))
  sent.receive({ type: 'refused', why: 'not-ready' }, keys.m1)
  expect(placements).toEqual([])
  sent.receive({ type: 'refused', why: 'not-ready' }, keys.m2)
  expect(placements).toEqual(['refused'])
})
