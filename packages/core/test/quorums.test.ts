import { describe, expect, test } from '@jest/globals'
import { Committee, isRuleMet, quorumsOf, Tally } from '@psephos/core'

const sizes = Array.from({ length: 40 }, (_, index) => index + 1)

/** Every way to share `total` among `parts`. */
function* splits(total, parts) {
  if (parts === 1) return yield [total]
  for (let first = 0; first <= total; first++)
    for (const rest of splits(total - first, parts - 1)) yield [first, ...rest]
}

function committeeOf(n) {
  return new Committee(
    0,
    Array.from({ length: n }, (_, index) => ({ name: `m${index}`, key: `k${index}`, addresses: [] })),
  )
}

/** The real tally of so many commit votes for digest a, for digest b, and abort votes. */
function tallyOf(committee, [a, b, aborts], rule = null) {
  const statements = [
    ...Array(a).fill({ type: 'commit', digest: 'a', rule }),
    ...Array(b).fill({ type: 'commit', digest: 'b', rule }),
    ...Array(aborts).fill({ type: 'abort' }),
  ]
  return new Tally(
    statements.map((statement, index) => ({ statement, signature: { signer: `k${index}` } })),
    committee,
  )
}

const mayLogAbort = (tally) => tally.justifies({ digest: null, strict: false })

test('six replicas have the sizes that the docs give', () => {
  expect(quorumsOf(6)).toEqual({ n: 6, f: 1, commit: 4, oneCorrect: 2, fastAbort: 4, live: 5 })
})

describe.each(sizes)('with %i replicas', (n) => {
  const committee = committeeOf(n)
  const { f, commit, oneCorrect, live } = committee.quorums

  test('whatever the correct ones vote, f others cannot help to justify two decisions that exclude each other', () => {
    const violations = []
    for (const [a, b, aborts] of splits(n - f, 3)) {
      // Byzantine replicas sign whatever each tally needs.
      const forA = tallyOf(committee, [a + f, b, aborts])
      const forB = tallyOf(committee, [a, b + f, aborts])
      const against = tallyOf(committee, [a, b, aborts + f])
      const commits = new Set([forA, forB, against].flatMap((tally) => tally.commit?.digest ?? []))
      if (commits.size > 1) violations.push(['two digests', a, b, aborts])
      if (commits.size > 0 && against.fast?.digest === null) violations.push(['commit and fast abort', a, b, aborts])
      if (forA.fast?.digest === 'a' && (mayLogAbort(against) || mayLogAbort(forB)))
        violations.push(['fast commit and abort', a])
    }
    expect(violations).toEqual([])
  })

  test('any n-f votes justify a decision, plain or strict', () => {
    const unmeetable = { threshold: 1, parts: [['absent', 1]] }
    const stuck = [...splits(live, 3)].filter((split) =>
      [null, unmeetable].some((rule) => {
        const tally = tallyOf(committee, split, rule)
        return !tally.commit && !mayLogAbort(tally)
      }),
    )
    expect(stuck).toEqual([])
  })

  test('the overlaps that serializability, sealing and elections rest on hold', () => {
    expect(5 * f).toBeLessThan(n)
    expect(5 * (f + 1)).toBeGreaterThanOrEqual(n)
    // Two commit quorums share a correct replica, and no smaller size would.
    expect(2 * commit - n).toBeGreaterThan(f)
    expect(2 * (commit - 1) - n).toBeLessThanOrEqual(f)
    // A commit's correct voters, less the reports not waited for, still make it a candidate.
    expect(commit - f - (n - live)).toBeGreaterThanOrEqual(oneCorrect)
    // The correct replicas behind a logged certificate are a strict majority of any election.
    expect(2 * (live - f - (n - live))).toBeGreaterThan(live)
  })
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
