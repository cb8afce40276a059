import { expect, test } from '@jest/globals'
import {
  codec,
  consentStatement,
  decodeEnvelope,
  decodeEnvelopeBody,
  encodeEnvelope,
  LIMITS,
  memberStatement,
  signaturesOf,
  signed,
  toText,
  Verifier,
} from '@psephos/core'
import { isSignedBy } from '@psephos/core/keys'
import { keyPairs, keys, network, sign } from './cast.js'

const timesCodec = codec.list(signed('time'))
const time = sign('m1', { type: 'time', challenge: 'c', timeUs: 1 })
const encoded = encodeEnvelope(timesCodec, [time])
const claiming = (fields) => ({ ...time, signature: { ...time.signature, valid: undefined, ...fields } })

test.each([{ signer: keys.m2 }, { epoch: 1 }])(
  'a good signature is not taken for one with %j, nor merged with it',
  (fields) => {
    const verifier = new Verifier(network)
    const carried = decodeEnvelope(timesCodec, encodeEnvelope(timesCodec, [time, claiming(fields)]))
    expect([...carried, claiming(fields)].map((one) => verifier.isValid(one))).toEqual([true, false, false])
  },
)

test('an envelope holds a signature once, however often it is used, and its parts can be read alone', () => {
  const twice = encodeEnvelope(timesCodec, [time, time])
  expect(signaturesOf(twice)).toMatchObject([{ signer: keys.m1, value: time.signature.value }])
  expect(decodeEnvelopeBody(codec.list(codec.integer), twice)).toEqual([0, 0])
  expect(decodeEnvelope(timesCodec, twice)[1].statement).toEqual(time.statement)
})

test.each([
  ['a signed time', (json) => (json[3] = [1])],
  ['a signed time', (json) => (json[3] = [LIMITS.batchSize])],
  ['a signature on every tree', (json) => json[1].push(json[1][0])],
  ['a signature on one of the trees', (json) => (json[2][0][0] = 1)],
  ['a signature', (json) => (json[2][0][3] = `A${json[2][0][3]}`)],
  ['a signature', (json) => (json[2][0][3] += 'A')],
  [`at most ${LIMITS.batchSize} statements`, (json) => (json[1][0][0] = LIMITS.batchSize + 1)],
])('a spoilt envelope is refused: expected %s (%#)', (expected, spoil) => {
  const json = JSON.parse(encoded)
  spoil(json)
  expect(() => decodeEnvelope(timesCodec, JSON.stringify(json))).toThrow(`expected ${expected}`)
})

test('one kind of statement is not read as another', () => {
  expect(() => decodeEnvelope(codec.list(signed('commit', 'abort')), encoded)).toThrow('a signed commit or abort')
})

test('a consent names its place and user, and a member’s all of its description', () => {
  const member = { name: 'acme', key: 'k', addresses: ['a'], officers: [{ name: 'olga', key: 'o' }], threshold: 1 }
  expect([
    consentStatement({ genesisHash: 'g' }, 'u'),
    consentStatement({ nodeKey: 'g' }, 'u'),
    memberStatement(member),
  ]).toEqual([
    'psephos enrolment 1 network g u',
    'psephos enrolment 1 node g u',
    'psephos member 1 ["acme","k",["a"],[["olga","o"]],1]',
  ])
})

test('a consent holds for its own key and text, and a malformed one is false', () => {
  const { alice: key } = keys
  const signature = toText(keyPairs.alice.sign(Buffer.from('text')), 'base64url')
  expect([isSignedBy(key, 'text', signature), isSignedBy(key, 'other', signature)]).toEqual([true, false])
  const others = [
    [keys.bob, signature],
    [key],
    [`00${key}`, signature],
    [`${key}0`, signature],
    [key, `=${signature}`],
    [key, `${signature}=`],
  ]
  expect(others.map(([other, its]) => isSignedBy(other, 'text', its))).not.toContain(true)
})
