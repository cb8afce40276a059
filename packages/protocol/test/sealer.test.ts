import { expect, test } from '@jest/globals'
import { hashHeader, hashHex } from '@psephos/core'
import { Sealer } from '../src/sealing/sealer.js'
import { makeAttempt, MEMBERS, msOf, network, sign, usOf } from '../../core/test/cast.js'
import { createContext, makeExecuted } from './harness/context.js'

/** A sealer whose reports name one candidate in each of the first `count` windows. */
function createSealer(count, readiness = { maySign: true }) {
  const context = createContext()
  const candidates = Array.from({ length: count }, (_, at) => makeAttempt({ atMs: 250 * at + 10 }))
  const [records, finishing, adopted, seals] = [new Map(), [], [], []]
  const archive = { sealed: { height: 0, head: network, throughUs: usOf(0) } }
  const resolve = (afterUs) => {
    const candidate = candidates[msOf(afterUs) / 250]
    return candidate && { type: 'candidates', attempts: [candidate.id] }
  }
  const adoptBlock = ({ header }) => {
    adopted.push(header.height)
    sealer.sealed((archive.sealed = { height: header.height, head: hashHeader(header), throughUs: header.throughUs }))
  }
  const sealer = new Sealer({
    ...context,
    archive,
    readiness,
    attempts: records,
    recovery: { finish: (id) => finishing.push(id) },
    reports: { beginEpoch() {}, forget() {}, changed: true, resolve },
    checkpointer: { adoptBlock, adoptSeal: (watermark) => seals.push(watermark) },
  })
  return {
    sealer,
    finishing,
    adopted,
    archive,
    seals,
    commit(at) {
      const { id, contents } = candidates[at]
      const { effects, vote } = makeExecuted(contents)
      const certificate = { attempt: id, digest: vote.digest }
      records.set(id, { certificate, bundle: { attempt: contents.attempt, effects, certificate } })
    },
    /** Ends a step, and gives what has been signed since the last. */
    step() {
      sealer.advance()
      return context.sent.splice(0).map(({ signature }) => signature.statement)
    },
  }
}

const heightsOf = (statements) => statements.map(({ height }) => height)

test('32 windows are finished side by side', () => {
  const { step, finishing } = createSealer(33)
  step()
  expect(new Set(finishing).size).toBe(32)
})

test('blocks are signed in order, each once, and again only when asked', () => {
  const { step, commit, sealer } = createSealer(4)
  commit(1)
  expect(step()).toEqual([])
  commit(0)
  expect(heightsOf(step())).toEqual([1, 2])
  commit(2)
  expect(heightsOf(step())).toEqual([3])
  expect(step()).toEqual([])
  sealer.repeat()
  expect(heightsOf(step())).toEqual([1, 2, 3])
})

test('at most 32 blocks are resolved beyond the seal', () => {
  const { step, commit, sealer } = createSealer(33)
  for (let at = 0; at < 33; at++) commit(at)
  step()
  sealer.repeat()
  expect(step().at(-1).height).toBe(32)
})

test('a block is adopted with five members’ signatures on its head, and after the one before', () => {
  const { step, commit, sealer, adopted } = createSealer(2)
  for (const at of [0, 1]) commit(at)
  const [first, second] = step()
  for (const member of ['m1', 'm2', 'm3', 'm4', 'm5']) sealer.addSignature(sign(member, second))
  for (const member of ['m1', 'm2', 'm3', 'm4', 'm4', 'm7']) sealer.addSignature(sign(member, first))
  sealer.addSignature(sign('m5', first, 1))
  sealer.addSignature(sign('m6', { ...first, head: hashHex('another block') }))
  step()
  expect(adopted).toEqual([])
  sealer.addSignature(sign('m5', first))
  step()
  expect(adopted).toEqual([1, 2])
})

test('a replica that may not sign resolves nothing', () => {
  const { step, commit, sealer } = createSealer(1, { maySign: false })
  commit(0)
  sealer.repeat()
  expect(step()).toEqual([])
})

test('a seal on other contents than were resolved here stops the replica', () => {
  const { step, commit, sealer } = createSealer(1)
  commit(0)
  const [signed] = step()
  expect(() => sealer.sealed({ ...signed, head: hashHex('another block') })).toThrow('block 1 was sealed with contents')
})

test('signatures that come before a block is resolved seal it then, and an older one does not replace a newer', () => {
  const other = createSealer(1)
  other.commit(0)
  const [signed] = other.step()
  const { step, commit, sealer, seals } = createSealer(1)
  for (const throughUs of [usOf(500), signed.throughUs])
    for (const member of MEMBERS.slice(1)) sealer.addSignature(sign(member, { ...signed, throughUs }))
  step()
  commit(0)
  step()
  step()
  expect(seals).toMatchObject([{ height: 1, throughUs: usOf(500) }])
})

test.each([
  [64, 1],
  [65, 0],
])('signatures that are %i blocks ahead are kept %i times', (height, kept) => {
  const { step, sealer, archive, seals } = createSealer(0)
  const watermark = { height: height + 10, head: hashHex('far'), throughUs: usOf(250) }
  archive.sealed = { ...archive.sealed, height: 10 }
  for (const member of MEMBERS) sealer.addSignature(sign(member, { ...watermark, type: 'seal', throughUs: usOf(500) }))
  archive.sealed = watermark
  step()
  expect(seals).toHaveLength(kept)
})

test('after catching up it goes on from the new seal, with the windows that were open above it', () => {
  const { step, commit, sealer, archive, finishing } = createSealer(2)
  step()
  sealer.sealed((archive.sealed = { height: 1, head: hashHex('fetched'), throughUs: usOf(250) }))
  step()
  commit(1)
  expect(step()).toMatchObject([{ height: 2, throughUs: usOf(500) }])
  expect(finishing).toHaveLength(2)
})

test('a replica that may no longer sign does not repeat what it had signed', () => {
  const readiness = { maySign: true }
  const { step, commit, sealer } = createSealer(1, readiness)
  commit(0)
  expect(step()).toHaveLength(1)
  readiness.maySign = false
  sealer.repeat()
  expect(step()).toEqual([])
})
