import { describe, expect, test } from '@jest/globals'
import {
  attemptIdOf,
  Batch,
  certificateCodec,
  checkSeal,
  codec,
  Committee,
  decodeEnvelope,
  encodeEnvelope,
  hash,
  hashHex,
  isCertificateValid,
  isEquivocation,
  keyOf,
  keyPairFromSeed,
  Malformed,
  MerkleTree,
  signed,
  Verifier,
} from '@psephos/core'
import fc from 'fast-check'

const network = hashHex('network')
const pairs = Array.from({ length: 7 }, (_, index) => keyPairFromSeed(new Uint8Array(32).fill(index + 1)))
const committee = new Committee(
  0,
  pairs.slice(0, 6).map((pair, index) => ({ name: `m${index}`, key: keyOf(pair), addresses: [] })),
)
const attempt = attemptIdOf(hashHex('one'), 0, 1000)
const digest = hash('digest')

function signAll(member, statements, { epoch = 0, on = network } = {}) {
  const batch = new Batch(on, keyOf(pairs[member]), epoch)
  const all = statements.map((statement) => batch.add(statement))
  batch.finish(pairs[member].sign(batch.close()))
  return all
}
const sign = (member, statement, options) => signAll(member, [statement], options)[0]
/** As a receiver has it: nothing is known to be valid. */
const received = (shape, value) => decodeEnvelope(shape, encodeEnvelope(shape, value))

const sizeAndSubset = fc
  .integer({ min: 1, max: 70 })
  .chain((size) => fc.tuple(fc.constant(size), fc.subarray([...Array(size).keys()], { minLength: 1 })))

describe('a Merkle proof', () => {
  const leavesOf = (size) => Array.from({ length: size }, (_, index) => hash(`leaf ${index}`))

  test('opens any subset to the root, and what it shows can prove any part of that subset', () => {
    const check = ([size, indices]) => {
      const leaves = leavesOf(size)
      const tree = MerkleTree.of(leaves)
      const partial = MerkleTree.open(
        size,
        indices,
        indices.map((index) => leaves[index]),
        MerkleTree.prove([tree], indices),
      )
      expect(partial.root).toBe(tree.root)
      for (const index of indices)
        expect(MerkleTree.prove([partial], [index])).toEqual(MerkleTree.prove([tree], [index]))
    }
    fc.assert(fc.property(sizeAndSubset, check), { seed: 1 })
  })

  test('does not hold for another leaf, position or size', () => {
    const leaves = leavesOf(6)
    const { root } = MerkleTree.of(leaves)
    const proof = MerkleTree.prove([MerkleTree.of(leaves)], [2])
    const roots = [
      [6, 2, 2],
      [6, 2, 3],
      [6, 3, 2],
      [7, 2, 2],
    ].map(([size, index, leaf]) => MerkleTree.open(size, [index], [leaves[leaf]], proof).root)
    expect(roots.map((other) => other === root)).toEqual([true, false, false, false])
    expect(() => MerkleTree.open(6, [2], [leaves[2]], proof.slice(1))).toThrow(Malformed)
    expect(() => MerkleTree.open(6, [2, 2], [leaves[2], leaves[2]], proof)).toThrow(Malformed)
  })
})

describe('an envelope', () => {
  const intents = codec.list(signed('intent'))
  const statementsOf = (size) =>
    Array.from({ length: size }, (_, index) => ({ type: 'intent', id: hashHex(`${index}`) }))

  test('carries any part of a batch, checked with one signature, even when pieced together from several envelopes', () => {
    const check = ([size, indices]) => {
      const all = signAll(0, statementsOf(size))
      const pieces = indices.flatMap((index) => received(intents, [all[index]]))
      const verifier = new Verifier(network)
      const joined = received(intents, pieces)
      expect(joined.map(({ statement }) => statement)).toEqual(indices.map((index) => all[index].statement))
      expect([...joined, ...pieces].every((one) => verifier.isSignedBy(one, keyOf(pairs[0])))).toBe(true)
      expect(verifier.checks).toBe(1)
    }
    fc.assert(fc.property(sizeAndSubset, check), { seed: 1, numRuns: 30 })
  })

  test('a root that was checked does not vouch for other signature bytes', () => {
    const verifier = new Verifier(network)
    const [good] = received(intents, signAll(0, statementsOf(1)))
    const other = sign(0, { type: 'intent', id: hashHex('other') })
    const [bad] = received(intents, [{ ...good, signature: { ...good.signature, value: other.signature.value } }])
    expect([good, bad].map((one) => verifier.isValid(one))).toEqual([true, false])
  })

  test('in another format is refused by name', () => {
    expect(() => decodeEnvelope(intents, '[2,[],[],[]]')).toThrow('expected format 1, not 2')
  })
})

describe('a certificate', () => {
  const commit = (member, change = {}, options = {}) =>
    sign(member, { type: 'commit', attempt, digest, rule: null, ...change }, options)
  const abort = (member) => sign(member, { type: 'abort', attempt, reason: 'policy', detail: 'no', path: '' })
  const logged = (member, change = {}) =>
    sign(member, { type: 'logged', attempt, digest, strict: false, view: 0, current: 0, ...change })
  const each = (count, make, ...rest) => Array.from({ length: count }, (_, member) => make(member, ...rest))
  const rule = { threshold: 1, parts: [['m4', 1]] }
  const strict = each(5, logged, { strict: true })

  test.each([
    ['all six votes', true, { votes: each(6, commit) }],
    ['five votes', false, { votes: each(5, commit) }],
    ['one member twice', false, { votes: [...each(5, commit), commit(0)] }],
    ['an outsider', false, { votes: [...each(5, commit), commit(6)] }],
    ['a vote for another digest', false, { votes: [...each(5, commit), commit(5, { digest: hash('other') })] }],
    [
      'a vote on another attempt',
      false,
      { votes: [...each(5, commit), commit(5, { attempt: attemptIdOf(network, 0, 1) })] },
    ],
    ['a vote from another epoch', false, { votes: [...each(5, commit), commit(5, {}, { epoch: 1 })] }],
    ['a vote from another network', false, { votes: [...each(5, commit), commit(5, {}, { on: hashHex('other') })] }],
    ['six commit votes, as an abort', false, { digest: null, votes: each(6, commit) }],
    ['four abort votes', true, { digest: null, votes: each(4, abort) }],
    ['three abort votes', false, { digest: null, votes: each(3, abort) }],
    ['five acknowledgements', true, { logged: each(5, logged) }],
    ['four acknowledgements', false, { logged: each(4, logged) }],
    ['acknowledgements from two views', false, { logged: [...each(4, logged), logged(4, { view: 1, current: 1 })] }],
    ['six strict votes', false, { votes: each(6, commit, { rule }) }],
    ['a strict commit with the votes that meet its rule', true, { logged: strict, votes: each(5, commit, { rule }) }],
    ['a strict commit without them', false, { logged: strict, votes: each(4, commit, { rule }) }],
  ])('of %s: %s', (_, valid, parts) => {
    const certificate = received(certificateCodec, { attempt, digest, votes: [], logged: [], ...parts })
    expect(isCertificateValid(certificate, committee, new Verifier(network))).toBe(valid)
  })

  test('two different votes by one member prove misbehaviour, and the same vote signed twice does not', () => {
    const pairsOfVotes = [
      [commit(0), abort(0)],
      [commit(0), signAll(0, [commit(0).statement, abort(1).statement])[0]],
      [commit(0), abort(1)],
    ]
    const verdicts = pairsOfVotes.map(([first, second]) =>
      isEquivocation({ first, second }, committee, new Verifier(network)),
    )
    expect(verdicts).toEqual([true, false, false])
  })
})

test('a seal takes n-f signatures on one head, and holds through the earliest of their times', () => {
  const seal = [9, 7, 8, 9, 9].map((throughUs, member) =>
    sign(member, { type: 'seal', height: 1, head: network, throughUs }),
  )
  const check = (signatures) => checkSeal(signatures, committee, new Verifier(network))
  expect(check(seal)).toEqual({ height: 1, head: network, throughUs: 7 })
  expect(check(seal.slice(1))).toBeUndefined()
  expect(check([sign(0, { ...seal[0].statement, head: hashHex('other') }), ...seal.slice(1)])).toBeUndefined()
})
