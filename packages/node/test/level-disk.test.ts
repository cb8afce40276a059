import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterEach, beforeEach, expect, test } from '@jest/globals'
import fc from 'fast-check'
import { LevelDisk } from '../src/storage/level-disk.js'

const fail = (error) => {
  throw error
}
let path, disk
beforeEach(async () => (disk = await LevelDisk.open((path = await mkdtemp(join(tmpdir(), 'psephos-'))), fail)))
afterEach(() => disk.close().then(() => rm(path, { recursive: true })))

const write = (operations) => new Promise<void>((done) => disk.write(operations, done))
const scan = (range) => new Promise((done) => disk.scan(range, done))

test('it agrees with a sorted map, when writes overlap too', async () => {
  const key = fc.string({ unit: fc.constantFrom('\0', 'a', '\x7f', '\x80', '\xff'), minLength: 1, maxLength: 3 })
  const value = fc.option(fc.string({ unit: 'grapheme' }), { nil: undefined })
  const range = fc.record({
    from: key,
    to: key,
    limit: fc.constantFrom(0, 2, 2 ** 32, Infinity),
    reverse: fc.boolean(),
  })
  const model = new Map()
  await fc.assert(
    fc.asyncProperty(fc.array(fc.array(fc.tuple(key, value))), range, async (writes, { from, to, limit, reverse }) => {
      await Promise.all(writes.map(write))
      for (const [key, value] of writes.flat()) model.set(key, value)
      for (const [key, value] of model) expect(disk.get(key)).toBe(value)
      const keys = [...model.keys()].filter((key) => key >= from && key < to && model.get(key) !== undefined).sort()
      const expected = (reverse ? keys.reverse() : keys).slice(0, limit).map((key) => [key, model.get(key)])
      expect(await scan({ from, to, limit, reverse })).toEqual(expected)
    }),
    { seed: 1, numRuns: 60 },
  )
})

test('a long key of two-byte characters is found after a short one', async () => {
  await write([['\xe9'.repeat(100), 'found']])
  expect(disk.get('a')).toBeUndefined()
  expect(disk.get('\xe9'.repeat(100))).toBe('found')
})

test('a scan does not see a write that follows the call', async () => {
  await write([['a', 'before']])
  const rows = scan({ from: 'a', to: 'z', limit: Infinity, reverse: false })
  await write([['b', 'after']])
  expect(await rows).toEqual([['a', 'before']])
})

test('closing finishes the queued writes, and only then can the folder be opened again', async () => {
  await expect(LevelDisk.open(path, fail)).rejects.toMatchObject({ code: 'FOLDER_IN_USE' })
  for (const key of ['a', 'b']) disk.write([[key, 'kept']], () => {})
  await disk.close()
  disk = await LevelDisk.open(path, fail)
  expect([disk.get('a'), disk.get('b')]).toEqual(['kept', 'kept'])
})

test('a held write waits, and lands once it is let go', async () => {
  disk.hold(true)
  const written = write([['a', 'late']])
  expect(await scan({ from: 'a', to: 'z', limit: 1, reverse: false })).toEqual([])
  expect(disk.get('a')).toBeUndefined()
  disk.hold(false)
  await written
  expect(disk.get('a')).toBe('late')
})
