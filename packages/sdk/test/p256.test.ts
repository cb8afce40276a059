import { afterAll, beforeAll, describe, expect, test } from '@jest/globals'
import { p256 } from '@noble/curves/nist.js'
import { keyOf } from '@psephos/core'
import { connect, generateKey, requestEnrolment, verifyReceipt } from '@psephos/sdk'
import { testLedger } from 'psephos/testing'
import { p256Key, softPasskey } from '../../core/test/authenticator.js'
import { CONTRACTS, failure } from './network.js'

const SITE = 'ledger.acme.example'

let kit, officer
beforeAll(async () => {
  kit = await testLedger({ contracts: CONTRACTS, members: 1 })
  officer = kit.as('officer-1')
})
afterAll(() => kit?.close())

const requestFor = (name, signer) =>
  requestEnrolment({ signer, user: `${name}@member-1`, genesisHash: kit.genesisHash })

async function enrol(name, signer, roles) {
  await officer.users.add({ name, key: await requestFor(name, signer), roles }, { threshold: 1 })
  return kit.as(signer)
}

async function webCryptoKey(name) {
  const secret = p256.utils.randomSecretKey(new Uint8Array(48).fill(name.length))
  const point = Buffer.from(p256.getPublicKey(secret, false))
  const [x, y, d] = [point.subarray(1, 33), point.subarray(33), Buffer.from(secret)].map((part) =>
    part.toString('base64url'),
  )
  const open = (fields, name, usages) =>
    crypto.subtle.importKey(
      'jwk',
      { kty: 'EC', crv: 'P-256', x, y, ...fields },
      { name, namedCurve: 'P-256' },
      true,
      usages,
    )
  const signing = await open({ d }, 'ECDSA', ['sign'])
  return {
    algorithm: 'p256',
    publicKey: new Uint8Array(await crypto.subtle.exportKey('spki', await open({}, 'ECDSA', []))),
    sign: async (bytes) => new Uint8Array(await crypto.subtle.sign({ name: 'ECDSA', hash: 'SHA-256' }, signing, bytes)),
    decryptionKey: async () => ({
      publicKey: await open({}, 'ECDH', []),
      privateKey: await open({ d }, 'ECDH', ['deriveBits']),
    }),
  }
}

function withCompanion(signer) {
  const { publicKey, decryptionKey } = generateKey()
  return { ...signer, encryptionKey: publicKey, decryptionKey }
}

test.each([
  ['der', () => p256Key('der')],
  ['raw', () => p256Key('raw', 'compact')],
  ['webcrypto', () => webCryptoKey('webcrypto')],
  ['companion', () => withCompanion(p256Key('companion'))],
  ['passkey', () => withCompanion(softPasskey('passkey', SITE))],
])('a %s signer enrols, calls, reads, proves, holds a session and opens secrets', async (name, make) => {
  const [signer, me] = [await make(), `${name}@member-1`]
  const ledger = await enrol(name, signer)
  const { id } = await ledger.contract('vault').mint({ to: me, amount: 3n })
  expect(verifyReceipt(await ledger.proof(id, { sealed: true }), kit.genesisHash).callerKey).toBe(keyOf(signer))

  let prompts = 0
  const counted = { ...signer, sign: (bytes) => (prompts++, signer.sign(bytes)) }
  const vault = kit.as(counted, { session: { expiresIn: '1h' } }).contract('vault')
  await vault.mint({ to: me, amount: 4n })
  expect([await vault.balance({ account: me }), prompts]).toEqual([7n, 1])

  const secret = await kit.as('alice').encrypt(5n, { to: ['bob@member-1', me] })
  expect([await ledger.decrypt(secret), await kit.as('bob').decrypt(secret)]).toEqual([5n, 5n])
  expect((await failure(ledger.decrypt(secret, { key: p256Key('another') }))).code).toBe('UNAUTHORIZED')
})

test('no other form of a key is a second user, even once the first is gone', async () => {
  const signer = p256Key('twice')
  await enrol('twice', signer)
  await officer.users.rotate('twice@member-1', generateKey())
  const point = p256.Point.fromBytes(signer.publicKey)
  const forms = [{ ...signer, publicKey: point.toBytes(true) }, softPasskey('twice', SITE), point.negate().toHex()]
  for (const key of forms) expect((await failure(officer.users.add({ name: 'again', key }))).reason).toBe('KEY_IN_USE')
  const users = [{ name: 'again', key: point.toHex(false) }]
  expect((await failure(officer.contract('_identity').add({ users }))).reason).toBe('INVALID_KEY')
})

test('a passkey is refused if it signs for another site than the one enrolled', async () => {
  await enrol('bound', softPasskey('bound', SITE))
  const phished = { ...softPasskey('bound', 'other.example'), rpId: SITE }
  expect((await failure(kit.as(phished).whoami())).code).toBe('SIGNER_FAILED')
  expect((await failure(kit.as(softPasskey('bound', 'other.example')).whoami())).code).toBe('UNAUTHORIZED')
})

test('a node cannot have a P-256 key', async () => {
  const error = await failure(officer.members.rotateNodeKey('member-1', p256Key('node')))
  expect([error.reason, error.message]).toEqual(['INVALID_KEY', expect.stringContaining('a node needs an Ed25519 key')])
})

test.each([
  { algorithm: undefined },
  { algorithm: 'rsa' },
  { publicKey: new Uint8Array(32) },
  { algorithm: 'passkey' },
])('connect refuses a P-256 signer with %j', async (fields) => {
  const error = await failure(connect({ signer: { ...p256Key('odd'), ...fields } }))
  expect([error.code, error.path]).toEqual(['INVALID_ARGUMENT', 'signer'])
})

describe('secrets', () => {
  test('go to the key that the user asked for: whoever enrols it can neither swap that nor drop it', async () => {
    const request = await requestFor('swapped', withCompanion(p256Key('swapped')))
    const [, , , key, signature] = request.split(':')
    const consent = Buffer.from(signature, 'hex').toString('base64url')
    for (const encryptionKey of [keyOf(generateKey()), undefined]) {
      const users = [{ name: 'swapped', key, consent, encryptionKey }]
      expect((await failure(officer.contract('_identity').add({ users }))).reason).toBe('NO_CONSENT')
    }
  })

  test('follow a rotation to the new key', async () => {
    await enrol('rotated', withCompanion(p256Key('rotated')))
    const next = p256Key('rotated again')
    await officer.users.rotate('rotated@member-1', next)
    expect(await kit.as(next).decrypt(await officer.encrypt('new', { to: ['rotated@member-1'] }))).toBe('new')
  })

  test('are not made for a passkey that could never read them', async () => {
    await enrol('plain', softPasskey('plain', SITE))
    expect((await failure(officer.encrypt(1, { to: ['plain@member-1'] }))).message).toContain('cannot decrypt')
  })

  test('never bring a point off the curve to a device, whose own failure is reported', async () => {
    const signer = p256Key('device')
    const ledger = await enrol('device', signer)
    const secret = await officer.encrypt(1, { to: ['device@member-1'] })
    const deriveSecret = () => Promise.reject(new Error('unplugged'))
    const key = { ...signer, decryptionKey: async () => ({ publicKey: signer.publicKey, deriveSecret }) }
    expect((await failure(ledger.decrypt(secret, { key }))).message).toContain('unplugged')
    secret.recipients['device@member-1'][64] ^= 1
    expect((await failure(ledger.decrypt(secret, { key }))).code).toBe('UNAUTHORIZED')
  })
})

test('officers with a P-256 key and a passkey propose and approve', async () => {
  const ann = await enrol('ann', p256Key('ann'), ['officer'])
  const ben = await enrol('ben', softPasskey('ben', SITE), ['officer'])
  await ann.users.setThreshold(2)
  const { id, state } = await ann.users.add({ name: 'cat', key: p256Key('cat') })
  expect(state).toBe('proposed')
  expect((await kit.approve(id, softPasskey('ben', SITE))).state).toBe('enacted')
  expect((await ben.users.get('cat@member-1')).key).toBe(keyOf(p256Key('cat')))
})
