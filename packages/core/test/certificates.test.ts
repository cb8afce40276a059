import { describe, expect, test } from '@jest/globals'
import {
  checkSeal,
  decode,
  decodeEnvelope,
  encode,
  encodeEnvelope,
  Epochs,
  hash,
  hashHeader,
  hashHex,
  isCertificateValid,
  isEquivocation,
  isRejection,
  LIMITS,
  Malformed,
  membersCodec,
  membersNamedBy,
  pathOf,
  unstatedFaults,
  ruleCodec,
  statementOn,
  Verifier,
  voteCodec,
  votesLength,
  withNoteOn,
} from '@psephos/core'
import { committee, DIGEST, genesis, makeAttempt, makeVote, MEMBERS, membersOf, network, sign } from './cast.js'

const verifier = new Verifier(network)
const [{ id: attempt }, { id: another }] = [makeAttempt({ atMs: 10 }), makeAttempt({ atMs: 11 })]
const [FOUR, FIVE] = [MEMBERS.slice(0, 4), MEMBERS.slice(0, 5)]
const ruleOf = (member) => ({ threshold: 1, parts: [[member, 1]] })
const votesOf = (members, digest, options) => members.map((member) => makeVote(member, attempt, digest, options))
const entriesOf = (members, fields, epoch) =>
  members.map((member) =>
    sign(member, { type: 'logged', attempt, digest: DIGEST, strict: false, view: 0, current: 0, ...fields }, epoch),
  )

describe('a certificate', () => {
  const isValid = (fields, own) =>
    isCertificateValid({ attempt, digest: DIGEST, votes: [], logged: [], ...fields }, committee, verifier, own)
  const strictly = (votes) => ({ logged: entriesOf(FIVE, { strict: true }), votes })
  const ruleNote = (index, member) => ({ type: 'rule', index, salt: hash(''), rule: ruleOf(member) })

  test.each([
    ['six votes', { votes: votesOf(MEMBERS, DIGEST) }, 'fast'],
    ['five entries', { logged: entriesOf(FIVE) }, 'slow'],
    ['votes that meet their rule', strictly(votesOf(FOUR, DIGEST, { rule: ruleOf('m1') })), 'slow'],
  ])('holds with %s', (_, fields, path) => {
    expect([isValid(fields), pathOf({ logged: [], ...fields })]).toEqual([true, path])
  })

  test.each([
    ['votes for another digest', { votes: votesOf(MEMBERS, hash('')) }],
    ['a vote on another attempt', { votes: [...votesOf(FIVE, DIGEST), makeVote('m6', another, DIGEST)] }],
    ['a vote twice', { votes: votesOf([...FIVE, 'm1'], DIGEST) }],
    ['a stranger’s vote', { votes: votesOf([...FIVE, 'm7'], DIGEST) }],
    ['four entries', { logged: entriesOf(FOUR) }],
    ['entries for another digest', { logged: entriesOf(FIVE, { digest: null }) }],
    ['entries of another epoch', { logged: entriesOf(FIVE, {}, 1) }],
    ...[{ view: 1 }, { strict: true }, { digest: null }, { attempt: another }].map((fields) => [
      `an entry of another ${Object.keys(fields)}`,
      { logged: [...entriesOf(FOUR), ...entriesOf(['m5'], fields)] },
    ]),
    ['votes that miss their rule', strictly(votesOf(FOUR, DIGEST, { rule: ruleOf('m6') }))],
    [
      'votes that differ in their rule',
      strictly([...votesOf(FOUR.slice(1), DIGEST, { rule: ruleOf('m1') }), ...votesOf(['m1'], DIGEST)]),
    ],
  ])('fails with %s', (_, fields) => {
    expect(isValid(fields)).toBe(false)
  })

  test('takes a rule from any vote that shows it', () => {
    const votes = votesOf(FOUR, DIGEST, { notes: [ruleNote(1, 'm1')] })
    expect(isValid(strictly(votes.with(0, withNoteOn(votes[0]))))).toBe(true)
  })

  test('in a receipt needs a commit quorum for its digest, which meets its own rule', () => {
    const hidden = (members, digest) =>
      votesOf(members, digest, { notes: [ruleNote(0, 'm1')] }).map((vote) => withNoteOn(vote))
    const certificate = strictly(hidden(FOUR, DIGEST))
    expect([null, ruleOf('m1'), ruleOf('m6')].map((rule) => isValid(certificate, { rule }))).toEqual([
      true,
      true,
      false,
    ])
    expect(isValid(strictly(hidden(FOUR, hash(''))), { rule: null })).toBe(false)
    expect(isValid(strictly(hidden(FOUR.slice(1), DIGEST)), { rule: null })).toBe(false)
  })
})

test('equivocation takes two different votes, by one member, on one attempt', () => {
  const first = makeVote('m1', attempt, DIGEST)
  const proves = (second) => [
    isEquivocation({ first, second }, committee, verifier),
    isEquivocation({ first: second, second: first }, committee, verifier),
  ]
  expect(proves(makeVote('m1', attempt, null))).toEqual([true, true])
  const innocent = [
    first,
    makeVote('m2', attempt, null),
    makeVote('m1', another, null),
    makeVote('m1', attempt, null, { epoch: 1 }),
  ]
  expect(innocent.flatMap(proves)).not.toContain(true)
})

describe('a vote on a bundle', () => {
  const objection = (index, detail = 'no') => ({
    type: 'objection',
    index,
    salt: hash(''),
    reason: 'policy',
    detail,
    path: 'x',
  })
  const against = (...notes) => makeVote('m1', attempt, null, { reason: 'neighbour', notes })
  const carry = (vote) => decodeEnvelope(voteCodec, encodeEnvelope(voteCodec, vote))

  test('says of each intent only what it names it for, and only with that note', () => {
    const vote = against(objection(1), objection(2, 'never'))
    const said = (shown) =>
      [0, 1, 2]
        .map((index) => statementOn(carry(shown), index))
        .map(({ reason, detail, path }) => [reason, detail, path])
    expect(said(withNoteOn(vote, 2))).toEqual([
      ['neighbour', '', ''],
      ['withheld', '', ''],
      ['policy', 'never', 'x'],
    ])
    expect([0, 1].map((index) => isRejection(vote, index))).toEqual([false, true])
  })

  test.each([
    ['altered', [objection(1, 'yes')]],
    ['moved to another intent', [objection(1), objection(0)]],
    ['given twice', [objection(1), objection(1)]],
  ])('cannot be read with a note %s', (_, notes) => {
    expect(() => carry({ ...against(objection(1)), notes })).toThrow(Malformed)
  })

  test('has notes of at most 128 Ki characters, which all count towards its length', () => {
    const withCount = (count) =>
      against(...Array.from({ length: count }, (_, index) => objection(index, 'x'.repeat(411))))
    const full = withCount(256)
    expect(votesLength([carry(full)])).toBe(LIMITS.notesLength + 50 * 256)
    expect(() => carry(against(...full.notes.with(0, objection(0, 'x'.repeat(412)))))).toThrow('at most 131072')
  })
})

describe('seals and epochs', () => {
  const header = {
    height: 1,
    previous: network,
    epoch: 0,
    throughUs: 5,
    size: 1,
    root: hash(''),
    nextMembers: membersOf(['m7']),
  }
  const statementOf = (of) => ({ type: 'seal', height: of.height, head: hashHeader(of), throughUs: of.throughUs })
  const sealed = (of, members = FIVE, epoch = 0) => ({
    header: of,
    seal: members.map((name) => sign(name, statementOf(of), epoch)),
  })

  test('a seal is five members on one block, and holds through the earliest of their times', () => {
    const check = (member, fields) =>
      checkSeal(
        [...sealed(header, FOUR).seal, sign(member, { ...statementOf(header), ...fields })],
        committee,
        verifier,
      )
    expect(check('m5', { throughUs: 4 })).toEqual({ height: 1, head: hashHeader(header), throughUs: 4 })
    for (const [member, fields] of [['m4'], ['m7'], ['m5', { height: 2 }], ['m5', { head: hashHex('') }]])
      expect(check(member, fields)).toBeUndefined()
  })

  test('only a block that the current committee sealed, and that names the next, begins an epoch', () => {
    const epochs = new Epochs(genesis, verifier)
    const next = sealed({ ...header, height: 2, epoch: 1, nextMembers: null }, ['m7'], 1)
    const others = [
      sealed({ ...header, nextMembers: null }),
      sealed({ ...header, epoch: 1 }),
      sealed(header, FOUR),
      { ...sealed(header), header: { ...header, nextMembers: membersOf(['eve']) } },
    ]
    expect(others.map((change) => epochs.follow(change))).not.toContain(true)
    expect([epochs.mark, epochs.isUpToMark, epochs.isSealed(next)]).toEqual([undefined, true, false])
    expect([epochs.follow(sealed(header)), epochs.follow(sealed(header))]).toEqual([true, false])
    expect([next, sealed(header), sealed(header, FOUR)].map((block) => epochs.isSealed(block))).toEqual([
      true,
      true,
      false,
    ])
    expect(epochs.mark).toEqual({ number: 1, header: hashHeader(header) })
  })

  test('a history that is known to hold an epoch takes no other in its place', () => {
    const second = { ...header, height: 2, epoch: 1 }
    const epochs = new Epochs(genesis, verifier, { number: 2, header: hashHeader(second) })
    expect([epochs.follow(sealed(header)), epochs.isUpToMark]).toEqual([true, false])
    expect(epochs.follow(sealed({ ...second, size: 2 }, ['m7'], 1))).toBe(false)
    expect([epochs.follow(sealed(second, ['m7'], 1)), epochs.isUpToMark]).toEqual([true, true])
    expect(epochs.mark).toEqual({ number: 2, header: hashHeader(second) })
  })
})

test('a committee tolerates a further fault with each five members after the first', () => {
  expect([1, 5, 6, 10, 11].map((n) => unstatedFaults(n).f)).toEqual([0, 0, 1, 1, 2])
})

test('a committee has members, each with a name and a key of its own', () => {
  const [first, second] = genesis.members
  for (const members of [[], [first, { ...second, name: first.name }], [first, { ...second, key: first.key }]])
    expect(() => decode(membersCodec, encode(membersCodec, members))).toThrow(Malformed)
})

test('a rule is bounded in depth and in length', () => {
  const read = (json) => decode(ruleCodec, JSON.stringify(json))
  const nested = (depth) => [
    1,
    [
      [depth > 1 ? nested(depth - 1) : 'm1', 1],
      ['m2', 1],
    ],
  ]
  expect(membersNamedBy(decode(ruleCodec, encode(ruleCodec, read(nested(LIMITS.ruleDepth)))))).toEqual(['m1', 'm2'])
  expect(() => read(nested(LIMITS.ruleDepth + 1))).toThrow(`at most ${LIMITS.ruleDepth} deep`)
  const wide = (part) => [1, Array(LIMITS.members).fill([part, 1])]
  expect(() => read(wide(wide('m'.repeat(64))))).toThrow(`at most ${LIMITS.ruleLength} characters`)
})

test('the rule, reason and path of a lone vote count towards its length', () => {
  const statements = [
    { type: 'commit', rule: { threshold: 0, parts: [] } },
    { type: 'abort', detail: 'no', path: 'x' },
  ]
  expect(statements.map((statement) => votesLength([{ statement }]))).toEqual(['[0,[]]'.length, 3])
})
