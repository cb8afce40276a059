import { expect, test } from '@jest/globals'
import { Committee, faultsOf } from '@psephos/core'
import { genesis, keys, MEMBERS, membersOf, nameOfKey, sign, usOf } from '../../core/test/cast.js'
import { SignedRead } from '../src/client/signed-read.js'
import { hashAnswer } from '../src/wire/messages.js'
import { createContext } from './harness/context.js'

const PAGE = { type: 'body', body: 'a page', basis: '' }
const NOT_ENROLLED = { type: 'error', code: 'unauthorized', message: 'not enrolled', path: '' }

/** Members are asked in order, and the first `erring` of them answer with an error. */
function read(size, erring, agreement) {
  const { clock, verifier } = createContext()
  const asked = []
  const now = () => usOf(0)
  const context = {
    clock,
    verifier,
    genesis,
    epochs: { current: new Committee(0, membersOf(MEMBERS.slice(0, size)), faultsOf(size)) },
    time: { isKnown: true, nowUs: now, freshUs: now, nextUs: now, passed() {} },
    rollCall: { call() {}, covers: () => true },
    signing: { keyOf: () => keys.alice, request: (_, statement, done) => done({ signed: sign('alice', statement) }) },
    allowances: { take: () => 0 },
    deadlines: clock,
    listeners: new Map(),
    operations: new Set(),
    random: (length) => new Uint8Array(length),
    responsivenessOf: () => 'prompt',
    onPrompt() {},
    send: (key, ask) => asked.push([nameOfKey(key), ask]),
  }
  let result
  const reading = new SignedRead(context, { topic: 'feed', body: '', timeoutMs: 1000, agreement }, (given) => {
    result = given
  })
  for (const [member, { byCaller, timeUs }] of asked) {
    if (result) break
    const answer = MEMBERS.indexOf(member) < erring ? NOT_ENROLLED : PAGE
    const byMember = sign(member, { type: 'answer', read: byCaller.statement.id, timeUs, hash: hashAnswer(answer) })
    reading.receive({ type: 'answer', answer, byMember }, keys[member])
  }
  return result?.answer
}

test.each([
  [3, 1, 2],
  [4, 2, 3],
  [6, 2, 4],
])('of %d members, %d that lag or lie end no read with an error, and %d do', (size, few, enough) => {
  for (const agreement of ['one', 'oneCorrect']) {
    expect([read(size, few, agreement), read(size, enough, agreement)]).toEqual([PAGE, NOT_ENROLLED])
  }
})
