import { expect, test } from '@jest/globals'
import {
  Committee,
  decode,
  encode,
  faultsOf,
  isRuleMet,
  Malformed,
  mayState,
  membershipCodec,
  namesOfCandidate,
  quorumsOf,
  Tally,
  unstatedFaults,
} from '@psephos/core'

const sizes = Array.from({ length: 40 }, (_, index) => index + 1)

/** Every way to share `total` among `parts`. */
function* splits(total, parts) {
  if (parts === 1) return yield [total]
  for (let first = 0; first <= total; first++)
    for (const rest of splits(total - first, parts - 1)) yield [first, ...rest]
}

function committeeOf(n, faults) {
  return new Committee(
    0,
    Array.from({ length: n }, (_, index) => ({ name: `m${index}`, key: `k${index}`, addresses: [] })),
    faults,
  )
}

/** The real tally of so many commit votes for digest a, for digest b, and abort votes. */
function tallyOf(committee, [a, b, aborts], rule = null) {
  const statements = [
    ...Array(a).fill({ type: 'commit', attempt: 'local', digest: 'a', rule }),
    ...Array(b).fill({ type: 'commit', attempt: 'local', digest: 'b', rule }),
    ...Array(aborts).fill({ type: 'abort' }),
  ]
  return new Tally(
    statements.map((statement, index) => ({ statement, signature: { signer: `k${index}` } })),
    committee,
  )
}

const mayLogAbort = (tally) => tally.justifies({ digest: null, strict: false })

/** Every f and t that an epoch of n members can have. */
function allFaultsOf(n) {
  const stated = [...splits(n, 3)].map(([f, t]) => ({ f, t })).filter((faults) => mayState(n, faults))
  const unstated = unstatedFaults(n)
  return mayState(n, unstated) ? stated : [...stated, unstated]
}

/** Runs `check` on every committee of up to 40, and gives what it finds wrong. */
const violationsOf = (check) =>
  sizes.flatMap((n) =>
    allFaultsOf(n).flatMap((faults) =>
      check(committeeOf(n, faults), { n, ...faults }).map((violation) => ({ n, ...faults, violation })),
    ),
  )

test.each([
  [1, undefined, 0, 0, 1, true, false],
  [2, undefined, 0, 0, 2, true, false],
  [3, undefined, 0, 1, 2, true, true],
  [4, undefined, 1, 1, 3, false, true],
  [5, undefined, 1, 1, 4, false, true],
  [6, undefined, 1, 1, 4, true, false],
  [7, 2, 2, 2, 5, false, true],
  [11, undefined, 2, 2, 7, true, false],
])(
  '%i members, having voted for f = %s, have the sizes that the docs give',
  (n, voted, f, t, commit, hasFastPath, hasLocks) => {
    expect(faultsOf(n, voted)).toEqual({ f, t })
    expect(quorumsOf(n, { f, t })).toMatchObject({ commit, live: n - t, hasFastPath, hasLocks })
  },
)

test('members may state any f below a third of them, and only its own t', () => {
  for (const n of sizes) {
    const expected = Array.from({ length: Math.ceil(n / 3) }, (_, f) => ({ f, t: f || Number(n > 2) }))
    expect(allFaultsOf(n).filter((faults) => mayState(n, faults))).toEqual(expected)
  }
})

test('whatever the correct ones vote, f others cannot help to justify two decisions that exclude each other', () => {
  const violations = violationsOf((committee, { n, f }) => {
    const found = []
    for (const [a, b, aborts] of splits(n - f, 3)) {
      if (a < b) continue
      // Byzantine replicas sign whatever each tally needs, and may leave votes out.
      const forA = tallyOf(committee, [a + f, b, aborts])
      if (!forA.commit) continue
      const forB = tallyOf(committee, [a, b + f, aborts])
      const against = tallyOf(committee, [a, b, aborts + f])
      if (forB.commit?.digest === 'b') found.push(['two digests', a, b, aborts])
      if (against.fast?.digest === null) found.push(['commit and fast abort', a, b, aborts])
      if (!forA.fast) continue
      for (let shown = 0; shown <= a; shown++)
        if (mayLogAbort(tallyOf(committee, [shown, 0, f]))) found.push(['fast commit and abort', shown])
    }
    return found
  })
  expect(violations).toEqual([])
})

test('any n-t votes justify a decision, plain or strict', () => {
  const unmeetable = { threshold: 1, parts: [['absent', 1]] }
  const isStuck = (committee, split) => [null, unmeetable].some((rule) => !tallyOf(committee, split, rule).justified)
  const violations = violationsOf((committee, { n, t }) =>
    [...splits(n - t, 3)].filter(([a, b, aborts]) => a >= b && isStuck(committee, [a, b, aborts])),
  )
  expect(violations).toEqual([])
})

test('the overlaps that serializability, sealing and both fallbacks rest on hold', () => {
  const violations = violationsOf(({ quorums }, { n, f, t }) => {
    const { commit, live, hasLocks, hasFastPath, fastAbort, blocking, clockMedian } = quorums
    const reports = Array.from({ length: t + 1 }, (_, more) => live + more)
    const claims = {
      'a commit quorum can be waited for': commit <= live,
      'two commit quorums share a correct replica': 2 * commit - n > f,
      'and no smaller size would': 2 * (commit - 1) - n <= f,
      'a commit quorum shares one with any n-t': commit + live - n > f,
      'as do any two sets of n-t': 2 * live - n > f,
      'the correct voters of a commit make it a candidate': reports.every(
        (heard) => commit - f - (n - heard) >= namesOfCandidate(quorums, heard) && namesOfCandidate(quorums, heard) > 0,
      ),
      "the correct replicas' reports rule out what only liars name": fastAbort <= n - f,
      'liars alone reject nothing': blocking > f,
      'all the clocks are enough for a median': clockMedian <= n,
      'locks are used just where a majority would miss a logged decision': hasLocks === 2 * (live - f - t) <= live,
      'an election never lacks the fast path': hasLocks || hasFastPath,
    }
    return Object.keys(claims).filter((claim) => !claims[claim])
  })
  expect(violations).toEqual([])
})

test("with no fast path, every member's vote is no certificate, and any three of four justify an abort", () => {
  const committee = committeeOf(4, faultsOf(4))
  expect(tallyOf(committee, [4, 0, 0]).fast).toBeUndefined()
  expect(
    [
      [2, 0, 1],
      [3, 0, 1],
      [1, 0, 1],
    ].map((split) => mayLogAbort(tallyOf(committee, split))),
  ).toEqual([true, false, false])
})

test('the epoch key says what its members tolerate, or in format 1 nothing, and never more than they can', () => {
  const members = [1, 2, 3, 4].map((at) => ({ name: `m${at}`, key: `${at}`.repeat(64), addresses: [] }))
  const again = (faults) => decode(membershipCodec, encode(membershipCodec, { members, faults }))
  expect(again({ f: 1, t: 1 })).toMatchObject({ members, faults: { f: 1, t: 1 } })
  expect(again(undefined)).toEqual({ members })
  for (const faults of [
    { f: 2, t: 2 },
    { f: 1, t: 0 },
    { f: 0, t: 2 },
  ])
    expect(() => again(faults)).toThrow(Malformed)
})

test('strict votes never form a fast commit, and commit only with their rule met', () => {
  const committee = committeeOf(6)
  const needs = (member) => ({ threshold: 1, parts: [[member, 1]] })
  expect(tallyOf(committee, [6, 0, 0], needs('m0')).fast).toBeUndefined()
  expect(tallyOf(committee, [5, 0, 1], needs('m0')).commit).toEqual({ digest: 'a', strict: true })
  expect(tallyOf(committee, [5, 0, 1], needs('m5')).commit).toBeUndefined()
  expect(tallyOf(committee, [5, 0, 1], needs('m0')).justifies({ digest: 'a', strict: false })).toBe(false)
})

test('rules nest and weigh', () => {
  const rule = {
    threshold: 3,
    parts: [
      ['a', 2],
      [
        {
          threshold: 2,
          parts: [
            ['b', 1],
            ['c', 1],
          ],
        },
        1,
      ],
    ],
  }
  expect([['a'], ['a', 'b'], ['b', 'c'], ['a', 'b', 'c']].map((names) => isRuleMet(rule, new Set(names)))).toEqual([
    false,
    false,
    false,
    true,
  ])
})
