import { describe, expect, test } from '@jest/globals'
import { Point } from '@noble/ed25519'
import { sha512 } from '@noble/hashes/sha2.js'
import fc from 'fast-check'
import * as native from '../src/crypto/native.js'
import * as openssl from '../src/crypto/openssl.js'
import * as portable from '../src/crypto/portable.js'
import { sodium } from '../src/crypto/sodium.js'

const { n: ORDER, p: FIELD } = Point.CURVE()
const hex = (text) => Uint8Array.from(Buffer.from(text, 'hex'))
const bytesOf = (value) => hex(value.toString(16).padStart(64, '0')).reverse()
const numberOf = (bytes) => BigInt(`0x${Buffer.from(bytes).reverse().toString('hex')}`)
const join = (...parts) => Uint8Array.from(Buffer.concat(parts))
const ORDER_EIGHT = Point.fromBytes(hex('26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05'))
const SECRET = 0x1234567890abcdefn
const KEY = Point.BASE.multiply(SECRET)

/** A signature by SECRET with nonce `r`, on whatever encodings of R and A we choose. */
function construct({
  r = 77n,
  encodedR = Point.BASE.multiplyUnsafe(r).toBytes(),
  key = KEY.toBytes(),
  secret = SECRET,
  message = hex('00'),
}) {
  const k = numberOf(sha512(join(encodedR, key, message))) % ORDER
  return { signature: join(encodedR, bytesOf((r + k * secret) % ORDER)), message, key, k }
}

const verdicts = ({ signature, message, key }) =>
  [native, portable, openssl].map(({ verify }) => verify(signature, message, key))

describe('Node, browsers and bundled clients accept the same signatures', () => {
  test('Node has libsodium', () => expect(sodium).toBeDefined())

  test('RFC 8032, section 7.1, test 2', () => {
    const seed = hex('4ccd089b28ff96da9db6c346ec114e0f5b8a319f35aba624da8cf6ed4fb8a6fb')
    for (const { keyPair, toText } of [native, portable, { ...native, ...openssl }]) {
      const pair = keyPair(seed)
      expect(toText(pair.publicKey, 'hex')).toBe('3d4017c3e843895a92b70aa74d1b7ebc9c982ccf2ec4968cc0cd55f12af4660c')
      expect(toText(pair.sign(hex('72')), 'hex')).toBe(
        '92a009a9f0d4cab8720e820b5f642540a2b27b5416503f8fb3762223ebdb69da085ac1e43e15996e458f3613d0f11d8c387b2eaeb4302aeeb00d291612bb0c00',
      )
    }
  })

  test('one constructed by the book', () => expect(verdicts(construct({}))).toEqual([true, true, true]))

  const good = construct({})
  test.each(
    Object.entries({
      'S + L': {
        ...good,
        signature: join(good.signature.subarray(0, 32), bytesOf(numberOf(good.signature.subarray(32)) + ORDER)),
      },
      'R of mixed order': construct({ encodedR: Point.BASE.multiply(77n).add(ORDER_EIGHT).toBytes() }),
      'R the identity': construct({ r: 0n, encodedR: Point.ZERO.toBytes() }),
      'R not canonical': construct({ r: 0n, encodedR: bytesOf(FIELD + 1n) }),
      'the identity as key': construct({ key: Point.ZERO.toBytes(), secret: 0n }),
      'a key of order eight': construct({ key: ORDER_EIGHT.toBytes(), secret: 0n }),
      'a key that is not canonical': construct({ key: bytesOf(FIELD + 1n), secret: 0n }),
      'a key off the curve': construct({ key: bytesOf(2n) }),
    }),
  )('none takes %s', (_, signed) => expect(verdicts(signed)).toEqual([false, false, false]))

  test('none takes a key or an R of small order, though the equation holds', () => {
    const mixed = KEY.add(ORDER_EIGHT).toBytes()
    for (let order = 0n; order < 8n; order++) {
      const small = ORDER_EIGHT.multiplyUnsafe(order).toBytes()
      const messages = Array.from({ length: 100 }, (_, index) => Uint8Array.of(index))
      const asKey = messages.map((message) => construct({ key: small, secret: 0n, message }))
      const asR = messages.map((message) => construct({ r: 0n, encodedR: small, key: mixed, message }))
      expect(verdicts(asKey.find(({ k }) => k % 8n === 0n))).toEqual([false, false, false])
      expect(verdicts(asR.find(({ k }) => (k + order) % 8n === 0n))).toEqual([false, false, false])
    }
  })

  test('under a key of mixed order, all accept exactly when the torsion cancels', () => {
    const key = KEY.add(ORDER_EIGHT).toBytes()
    const cases = Array.from({ length: 32 }, (_, index) => construct({ key, message: Uint8Array.of(index) }))
    expect(cases.map(verdicts)).toEqual(cases.map(({ k }) => Array(3).fill(k % 8n === 0n)))
    expect(cases.some(({ k }) => k % 8n === 0n)).toBe(true)
  })

  test('none takes a signature or key with a bit flipped', () => {
    const flip = (bit) => {
      const bytes = join(good.signature, good.key)
      bytes[bit >> 3] ^= 1 << (bit & 7)
      expect(verdicts({ signature: bytes.subarray(0, 64), message: good.message, key: bytes.subarray(64) })).toEqual([
        false,
        false,
        false,
      ])
    }
    fc.assert(fc.property(fc.nat(96 * 8 - 1), flip), { seed: 1, numRuns: 60 })
  })
})

test('only keys of prime order may be enrolled', () => {
  const keys = [KEY, KEY.add(ORDER_EIGHT), ORDER_EIGHT, Point.ZERO].map((point) => point.toBytes())
  expect([...keys, bytesOf(2n)].map(portable.isStrongKey)).toEqual([true, false, false, false, false])
})

test('Node and browsers hash any text alike', () => {
  const agree = (text, encoding) => expect(portable.sha256(text, encoding)).toBe(native.sha256(text, encoding))
  fc.assert(fc.property(fc.string({ unit: 'binary' }), fc.constantFrom('hex', 'base64url'), agree), { seed: 1 })
})
