import { beforeAll, describe, expect, test } from '@jest/globals'
import * as core from '@psephos/core'
import * as protocol from '@psephos/protocol'
import fc from 'fast-check'
import { FrameReader } from '../../../packages/transport/src/framing.js'
import { clusterOf } from '../run.js'
import { Story } from '../story.js'
import { Random } from '../world/random.js'
import { containersOf, mutateJson, mutateText } from './mutate.js'

const { decodeEnvelope, encodeEnvelope, InvalidValue, Malformed, MerkleTree } = core
const random = fc.integer().map((seed) => new Random(seed))

function check(numRuns, ...property) {
  fc.assert(fc.property(...property), { seed: 1, numRuns })
}

/** A decoder either refuses with its own kind of error, or gives a value that has one encoding. */
function refusesOrRoundTrips(decode, encode, text, Refusal = Malformed) {
  let value
  try {
    value = decode(text)
  } catch (error) {
    if (error instanceof Refusal) return false
    throw error
  }
  const canonical = encode(value)
  expect(encode(decode(canonical))).toBe(canonical)
  return true
}

/** Real frames from simulated runs, a few of each kind of message. */
const frames = new Map()
beforeAll(async () => {
  const isComplete = () => ['propose', 'receipt', 'effects', 'list', 'equivocated'].every((type) => frames.has(type))
  for (let seed = 1; seed <= 10 || !isComplete(); seed++) {
    const cluster = clusterOf(seed)
    cluster.eavesdroppers.push((frame, from) => {
      if (from.tamper || from.name === 'rogue') return
      for (const message of protocol.decodeFrame(frame)) {
        const kept = frames.get(message.type) ?? []
        const alone = frame.length > (kept.at(-1)?.length ?? 0) && protocol.encodeFrame([message])
        if (alone?.length > (kept.at(-1)?.length ?? 0)) frames.set(message.type, [...kept.slice(-3), alone])
      }
    })
    await new Story(cluster).tell()
  }
})

describe('a frame', () => {
  test('of any kind, however it is mutated, is refused or has one encoding', () => {
    expect(frames.size).toBeGreaterThan(20)
    let accepted = 0
    for (const samples of frames.values()) {
      check(150, fc.constantFrom(...samples), random, (frame, random) => {
        accepted += refusesOrRoundTrips(protocol.decodeFrame, protocol.encodeFrame, mutateText(frame, random))
      })
    }
    expect(accepted).toBeGreaterThan(200)
  })

  test('of arbitrary JSON or text is refused or has one encoding', () => {
    const json = fc.jsonValue({ maxDepth: 3 })
    const envelope = fc.tuple(fc.constant(1), json, json, json).map((value) => JSON.stringify(value))
    check(1000, fc.oneof(fc.string({ unit: 'binary' }), fc.json(), envelope), (text) => {
      refusesOrRoundTrips(protocol.decodeFrame, protocol.encodeFrame, text)
    })
  })

  test('is never cut from arbitrary bytes at more than its limit', () => {
    const bytes = fc.array(fc.oneof(fc.constant(0), fc.nat(40), fc.nat(255)), { maxLength: 30 })
    check(1000, fc.array(bytes), (chunks) => {
      const reader = new FrameReader(32, (frame) => expect(frame.length).toBeLessThanOrEqual(32))
      for (const chunk of chunks) if (!reader.read(Uint8Array.from(chunk))) return
      expect(reader.heldBytes).toBeLessThanOrEqual(2 * chunks.flat().length)
    })
  })
})

describe('every exported codec', () => {
  const isCodec = (value) => typeof value?.read === 'function' && typeof value.write === 'function'
  const codecs = Object.entries({ ...core, ...protocol })
    .flatMap(([name, value]) => [
      [name, value],
      [`${name}.question`, value?.question],
      [`${name}.answer`, value?.answer],
    ])
    .filter(([, value]) => isCodec(value))

  /** Every part of every real frame, each in that frame's envelope. */
  let parts
  beforeAll(() => {
    parts = [...frames.values()].flatMap((samples) => {
      const [format, trees, signatures, body] = JSON.parse(samples.at(-1))
      const tables = JSON.stringify([format, trees, signatures]).slice(0, -1)
      const wrap = (json) => `${tables},${JSON.stringify(json)}]`
      return containersOf([trees, body]).map((json) => ({ json, wrap }))
    })
  })

  test.each(codecs)('%s refuses what it does not read back the same', (_, codec) => {
    const accepts = (text) =>
      refusesOrRoundTrips(
        (encoded) => decodeEnvelope(codec, encoded),
        (value) => encodeEnvelope(codec, value),
        text,
      )
    // Real values of its own kind, where the frames hold any, and other kinds' and arbitrary ones.
    const own = new Random(1).sample(parts, 300).filter(({ json, wrap }) => accepts(wrap(json)))
    const other = fc.nat(parts.length - 1).map((index) => parts[index])
    const arbitrary = fc.jsonValue({ maxDepth: 3 }).map((json) => ({ ...parts[0], json }))
    const part = fc.oneof(
      other,
      arbitrary,
      ...(own.length > 0 ? [{ arbitrary: fc.constantFrom(...own), weight: 6 }] : []),
    )
    check(150, part, random, ({ json, wrap }, random) => void accepts(wrap(mutateJson(json, random))))
  })
})

test('a mutated Merkle proof is refused, or leads to another root', () => {
  const leaves = Array.from({ length: 40 }, (_, index) => core.hash(`leaf ${index}`))
  const { integer, list, hash32, tuple } = core.codec
  const proofCodec = tuple(integer, list(integer), list(hash32), list(hash32))
  check(2000, fc.integer({ min: 1, max: leaves.length }), random, (size, random) => {
    const tree = MerkleTree.of(leaves.slice(0, size))
    const indices = random.sample([...Array(size).keys()], random.between(1, 4)).sort((a, b) => a - b)
    const proof = [size, indices, indices.map((index) => leaves[index]), MerkleTree.prove([tree], indices)]
    const mutant = mutateJson(proof, random)
    try {
      const { root } = MerkleTree.open(...proofCodec.read(mutant, undefined))
      expect(root === tree.root).toBe(JSON.stringify(mutant) === JSON.stringify(proof))
    } catch (error) {
      if (!(error instanceof Malformed)) throw error
    }
  })
})

test('mutated value text is refused or has one encoding', () => {
  const value = { amount: -(2n ** 256n), bytes: new Uint8Array([1, 2, 3]), $n: 'x', list: [undefined, -0, { a: null }] }
  check(3000, random, (random) => {
    refusesOrRoundTrips(core.decodeValue, core.encodeValue, mutateText(core.encodeValue(value), random), InvalidValue)
  })
})

test('any value is refused as a key, or comes back from its state key', () => {
  const anything = fc.anything({ withBigInt: true, stringUnit: 'binary', maxDepth: 1 })
  check(3000, anything, (key) => {
    const parse = (text) => core.parseStateKey(text).key
    let stateKey
    try {
      stateKey = core.stateKeyOf('contract', 'table', key)
    } catch (error) {
      return expect(error).toBeInstanceOf(InvalidValue)
    }
    // Minus zero is the same key as zero.
    expect(parse(stateKey)).toEqual(
      Array.isArray(key) ? key.map((part) => (part === 0 ? 0 : part)) : key === 0 ? 0 : key,
    )
  })
})
