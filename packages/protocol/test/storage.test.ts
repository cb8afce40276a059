import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import { Damaged, withChecksum } from '../src/storage/checksums.js'
import { identityRow } from '../src/storage/identity.js'
import { Scrub } from '../src/storage/scrub.js'
import { prefixRange, Storage } from '../src/storage/storage.js'

const KEYS = ['b/1', 'h/a', 'h/b', 'j/1', 'm/promises', 's/a', 's/b', 's/c', 'x/1']

/** Its scans give two rows at most, and answer only when told to. */
function storageOf(keys) {
  const rows = new Map()
  const [answers, found] = [[], []]
  const disk = {
    get: (key) => rows.get(key),
    scan({ from, to }, done) {
      const inside = [...rows].filter(([key]) => key >= from && key < to).sort(([a], [b]) => (a < b ? -1 : 1))
      answers.push(() => done(inside.slice(0, 2)))
    },
    write(operations, done) {
      for (const [key, value] of operations) void (value === undefined ? rows.delete(key) : rows.set(key, value))
      done()
    },
  }
  const storage = new Storage(disk, Boolean, (detail) => found.push(detail))
  storage.setUnchecked(...identityRow('0'.repeat(64)))
  for (const key of keys) storage.set(key, 'first')
  storage.commit(Boolean)
  return { storage, rows, found, answer: () => answers.shift()?.() }
}

/** Between any two events of the pass, some writes are made, and perhaps committed. */
function scrubAmid({ storage, found, answer }, bursts) {
  const scrub = new Scrub(storage)
  let last, isReading
  for (let turn = 0; !last && found.length === 0; turn++) {
    const [writes, commits] = bursts[turn] ?? [[], true]
    for (const [key, value] of writes) storage.set(key, value)
    if (commits) storage.commit(Boolean)
    if (isReading) answer()
    else {
      isReading = true
      scrub.readSlice((slice) => ([last, isReading] = [slice.isLast && slice, false]))
    }
  }
  return last?.fault?.detail ?? found[0]
}

const write = fc.tuple(fc.constantFrom(...KEYS), fc.option(fc.string(), { nil: undefined }))
const bursts = fc.array(fc.tuple(fc.array(write, { maxLength: 3 }), fc.boolean()), { size: 'medium' })

test('a pass finds nothing wrong with a sound database, whatever is written meanwhile', () => {
  const property = fc.property(fc.subarray(KEYS), bursts, (keys, writes) => {
    expect(scrubAmid(storageOf(keys), writes)).toBeUndefined()
  })
  fc.assert(property, { seed: 1, numRuns: 300 })
})

test('a pass finds a row that is changed, removed, added or out of date, whatever else is written meanwhile', () => {
  const key = fc.constantFrom('b/0', 'h/ab', 'j/0', 's/ab', 'x/2')
  const harm = fc.constantFrom(
    (rows, at) => rows.set(at, `${rows.get(at)}!`),
    (rows, at) => rows.delete(at),
    (rows, at) => rows.set(`${at}+`, withChecksum(`${at}+`, 'first')),
    (rows, at) => rows.set(at, withChecksum(at, 'older')),
  )
  const property = fc.property(key, harm, bursts, (at, strike, writes) => {
    const made = storageOf([...KEYS, at])
    strike(made.rows, at)
    expect(scrubAmid(made, writes)).toMatch(/^a row of/)
  })
  fc.assert(property, { seed: 1, numRuns: 300 })
})

test('a changed row is never given out, and nothing is written after it is met', () => {
  const { storage, rows, found, answer } = storageOf(KEYS)
  rows.set('s/a', rows.get('s/b'))
  storage.scan(prefixRange('s/'), (scanned) => found.push(scanned))
  answer()
  expect(() => storage.get('s/a')).toThrow(Damaged)
  expect(found).toEqual(['a row of state fails its checksum'])
  storage.set('j/2', 'a vote')
  expect([storage.commit(Boolean), rows.has('j/2')]).toEqual([false, false])
})

test('the running hash depends on the state alone, and not on how it came about', () => {
  const property = fc.property(fc.array(write), (writes) => {
    const [long, short] = [storageOf([]).storage, storageOf([]).storage]
    for (const row of writes) long.set(...row)
    for (const row of [...new Map(writes)].reverse()) if (row[0].startsWith('s/')) short.set(...row)
    expect(long.stateHash).toBe(short.stateHash)
    long.set('s/d', '')
    expect(long.stateHash).not.toBe(short.stateHash)
  })
  fc.assert(property, { seed: 1 })
})
