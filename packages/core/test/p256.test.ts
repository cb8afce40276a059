import { readFileSync } from 'node:fs'
import { gunzipSync } from 'node:zlib'
import { describe, expect, test } from '@jest/globals'
import { p256 } from '@noble/curves/nist.js'
import { compressed, keyOf, toText } from '@psephos/core'
import { boundTo, isEnrollable, isSignedBy, verifyP256 } from '@psephos/core/keys'
import { plainForms } from '@psephos/sdk/keys/p256'
import fc from 'fast-check'
import * as native from '../src/crypto/p256-native.js'
import * as portable from '../src/crypto/p256-portable.js'
import { p256Key, softPasskey } from './authenticator.js'

const { n: ORDER, p: FIELD } = p256.Point.CURVE()
const bytes = (text, encoding = 'hex') => Uint8Array.from(Buffer.from(text, encoding))
const digits = (number) => number.toString(16).padStart(64, '0')
const sOf = (signature) => BigInt(`0x${toText(signature.subarray(32, 64), 'hex')}`)
const mirrored = (signature) =>
  Uint8Array.of(...signature.subarray(0, 32), ...bytes(digits(ORDER - sOf(signature))), ...signature.subarray(64))

function vectors(name) {
  const { testGroups } = JSON.parse(gunzipSync(readFileSync(new URL(`wycheproof/${name}.json.gz`, import.meta.url))))
  return testGroups.flatMap(({ publicKey, tests }) =>
    tests.map(({ tcId, msg, sig, result }) => ({
      tcId,
      given: [bytes(sig), bytes(msg), bytes(compressed(publicKey.uncompressed))],
      isValid: result === 'valid',
    })),
  )
}
const misjudged = (all, holds) =>
  all.filter(({ given, isValid }) => holds(...given) !== isValid).map(({ tcId }) => tcId)

describe("Wycheproof's vectors", () => {
  const plain = vectors('ecdsa_secp256r1_sha256_p1363_test')

  test.each(Object.entries({ Node: native, browsers: portable }))('ECDSA on %s', (_, { verifyEcdsa }) => {
    const sized = plain.filter(({ given }) => given[0].length === 64)
    expect(sized.length).toBeGreaterThan(200)
    expect(misjudged(sized, verifyEcdsa)).toEqual([])
  })

  test('the ledger takes one of each valid pair, and nothing else', () => {
    const low = plain.map((one) => ({ ...one, isValid: one.isValid && sOf(one.given[0]) <= ORDER / 2n }))
    expect(misjudged(low, verifyP256)).toEqual([])
    for (const { given } of plain.filter(({ isValid }) => isValid)) {
      const [signature, ...rest] = given
      expect(verifyP256(mirrored(signature), ...rest)).toBe(!verifyP256(signature, ...rest))
    }
  })

  test("the SDK puts every valid signature of a signer's into that form, from strict DER too", () => {
    const der = vectors('ecdsa_secp256r1_sha256_test')
    const holds = (signature, ...rest) => plainForms(signature).some((form) => verifyP256(form, ...rest))
    expect(der).toHaveLength(471)
    // One vector is invalid only for being r and s with no DER around them, which a signer may give.
    const isBare = ({ given }) => given[0].length === 64 && native.verifyEcdsa(...given)
    const expected = der.map((one) => ({ ...one, isValid: one.isValid || isBare(one) }))
    expect(der.filter(isBare).length).toBeLessThan(2)
    expect(misjudged(expected, holds)).toEqual([])
  })
})

describe('a key has one spelling', () => {
  const signer = p256Key('ann')
  const key = keyOf(signer)
  const spki = bytes(`3059301306072a8648ce3d020106082a8648ce3d030107034200${toText(signer.publicKey, 'hex')}`)

  test('which every form that a signer may have comes to', () => {
    const point = p256.Point.fromBytes(signer.publicKey).toBytes(true)
    expect([point, signer.publicKey, spki].map((publicKey) => keyOf({ publicKey }))).toEqual(Array(3).fill(key))
    expect(key).toBe(toText(point, 'hex'))
  })

  test('and no other can be enrolled', () => {
    const others = [
      toText(signer.publicKey, 'hex'),
      key.toUpperCase(),
      `06${key.slice(2)}`,
      `${key}@`,
      `${key}@A.example`,
    ]
    expect([key, `${key}@a.example`, ...others].map(isEnrollable)).toEqual([true, true, ...others.map(() => false)])
  })

  test('Node and browsers take the same points, and none whose x is past the field', () => {
    const xs = Array.from({ length: 8 }, (_, x) => BigInt(x))
    const verdicts = (x) => [native, portable].map(({ isPoint }) => isPoint(bytes(`02${digits(x)}`)))
    expect(new Set(xs.map((x) => verdicts(x).join()))).toEqual(new Set(['true,true', 'false,false']))
    expect(xs.flatMap((x) => verdicts(x + FIELD))).not.toContain(true)
  })
})

const signed = (signer, text = 'text', key = keyOf(signer)) => signer.sign(bytes(boundTo(key, text), 'utf8'))
const holds = (signer, signature, key = keyOf(signer)) => isSignedBy(key, 'text', toText(signature, 'base64url'))

test('a signature fits no key that is worked out from it', () => {
  const signer = p256Key('ann')
  const [signature] = plainForms(signed(signer))
  const message = bytes(boundTo(keyOf(signer), 'text'), 'utf8')
  const keys = [0, 1].map((bit) => toText(p256.recoverPublicKey(Uint8Array.of(bit, ...signature), message), 'hex'))
  expect(keys.filter((key) => holds(signer, signature, key))).toEqual([keyOf(signer)])
})

describe("a passkey's assertion", () => {
  const site = 'ledger.acme.example'
  const passkey = softPasskey('ann', site)
  const asserts = (rpId, how) => holds(softPasskey('ann', rpId), signed(softPasskey('ann', rpId, how)))

  test.each([
    [site, {}],
    [site, { origin: `https://vote.${site}:8443`, crossOrigin: undefined, unknown: 'é' }],
    ['localhost', { origin: 'http://localhost:7500' }],
  ])('holds for %s with %j', (rpId, how) => expect(asserts(rpId, how)).toBe(true))

  test.each([
    { signsFor: 'acme.example' },
    { origin: 'https://other.example' },
    { origin: `https://evil${site}` },
    { origin: `https://${site}.other.example` },
    { origin: `http://${site}` },
    { origin: [`https://${site}`] },
    { crossOrigin: true },
    { type: 'webauthn.create' },
    { challenge: 'A'.repeat(43) },
    { flags: 0b001 },
    { flags: 0b100 },
  ])('does not hold with %j', (how) => expect(asserts(site, how)).toBe(false))

  test('has a limit on its length', () => expect(asserts(site, { padding: 'x'.repeat(1000) })).toBe(false))

  test('has no second form, and is good for no other form of its key', () => {
    const signature = signed(passkey)
    const [point] = keyOf(passkey).split('@')
    expect(holds(passkey, signature)).toBe(true)
    expect(holds(passkey, mirrored(signature))).toBe(false)
    expect([point, `${point}@acme.example`].map((key) => holds(passkey, signature, key))).toEqual([false, false])
    const text = toText(signature, 'base64url')
    const alphabet = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_'
    const endings = [...alphabet].flatMap((last) => [text.slice(0, -1) + last, text + last])
    expect(endings.filter((other) => isSignedBy(keyOf(passkey), 'text', other))).toEqual([text])
  })

  test('does not hold, and does not throw, with a bit flipped or cut short', () => {
    const signature = signed(passkey)
    const spoilt = (bit) => {
      expect(holds(passkey, signature.with(bit >> 3, signature[bit >> 3] ^ (1 << (bit & 7))))).toBe(false)
      expect(holds(passkey, signature.subarray(0, bit >> 3))).toBe(false)
    }
    fc.assert(fc.property(fc.nat(signature.length * 8 - 1), spoilt), { seed: 1, numRuns: 300 })
  })
})
