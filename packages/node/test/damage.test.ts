import { appendFileSync, cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs'
import { truncateSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from '@jest/globals'
import { hash } from '@psephos/core'
import { HOST_PREFIX, identityRow, KEYS, Storage } from '@psephos/protocol/rows'
import { HARMS } from '../../../test/operations/harms.js'
import { Random } from '../../../test/simulator/world/random.js'
import { filesAsFound } from '../src/damage/files.js'
import { openDatabase } from '../src/folder/folder.js'

const root = mkdtempSync(join(tmpdir(), 'psephos-'))
const original = join(root, 'original')
/** As the power might have left it during the last write: all that came before, and what that write appended. */
let rows, beforeLast, lastRecord
let copies = 0

const logOf = (dir) => join(dir, 'db', String(readdirSync(join(dir, 'db')).find((name) => name.endsWith('.log'))))
const filesOf = (db) =>
  readdirSync(db)
    .filter((name) => /^(CURRENT|MANIFEST|\d)/.test(name))
    .map((name) => [name, hash(readFileSync(join(db, name), 'latin1'))])

function copyOf(dir) {
  const copy = join(root, `copy-${copies++}`)
  cpSync(dir, copy, { recursive: true })
  return copy
}

/** All that a replica could read, by scan and by key. Its votes are among them. */
async function readAll(dir) {
  const disk = await openDatabase(dir)
  try {
    const all = (await disk.db.iterator().all()).filter(([key]) => !key.startsWith(HOST_PREFIX))
    return JSON.stringify([all, all.map(([key]) => disk.get(key))])
  } finally {
    await disk.close()
  }
}

beforeAll(async () => {
  const random = new Random(1)
  for (let run = 0, step = 0; run < 3; run++) {
    const disk = await openDatabase(original)
    const storage = new Storage(disk, () => {})
    storage.setUnchecked(...identityRow('0'.repeat(64)))
    for (const end = step + 25; step < end; step++) {
      storage.add(KEYS.journal(step), `a vote ${hash(String(step)).repeat(random.between(1, 60))}`)
      if (step >= 5) storage.set(KEYS.journal(step - 5), undefined)
      storage.set(KEYS.promises, `[${step},0,null]`)
      for (let row = 0; row < 4; row++) {
        const key = `token/balances/é${random.between(0, 150)}`
        storage.set(KEYS.state(key), random.chance(0.1) ? undefined : `${hash(key + step)} "引用 ${step}"`)
        storage.set(KEYS.history(key, step), `0 ${step}`)
      }
      if (run === 2 && step === end - 1) beforeLast = copyOf(original)
      await storage.written()
    }
    await disk.close()
  }
  lastRecord = readFileSync(logOf(original)).subarray(statSync(logOf(beforeLast)).size)
  rows = await readAll(copyOf(original))
})
afterAll(() => rmSync(root, { recursive: true }))

test.each(Object.keys(HARMS))('%s: the database is refused and kept, or else has every row and vote', async (harm) => {
  let refusals = 0
  for (let seed = 1; seed <= 6; seed++) {
    const dir = copyOf(original)
    await HARMS[harm](join(dir, 'db'), new Random(seed * 7919 + harm.length))
    const harmed = filesOf(join(dir, 'db'))
    const outcome = await readAll(dir).catch((error) => error)
    if (outcome === rows) continue
    refusals++
    expect(outcome).toMatchObject({ code: 'DATABASE_DAMAGED' })
    expect(filesOf(filesAsFound(join(dir, 'db')))).toEqual(harmed)
    await expect(readAll(dir)).rejects.toMatchObject({ code: 'DATABASE_DAMAGED', detail: outcome.detail })
  }
  // A manifest may lose its last record, which only names a newer log, to no effect.
  expect(refusals).toBeGreaterThanOrEqual(harm === 'MANIFEST truncated' ? 1 : 6)
})

test.each([
  ['cut short', (record, at) => record.subarray(0, at)],
  ['ends in zeros', (record, at) => Buffer.from(record).fill(0, at)],
  ['has a hole', (record, at) => Buffer.from(record).fill(0, at, at + 1 + ((record.length - at) >> 1))],
  ['ends in old bytes', (record, at) => Buffer.from(record).fill('old bytes', at)],
])('a last write that %s, as after a power cut, is no damage', async (_, tear) => {
  const earlier = await readAll(copyOf(beforeLast))
  const random = new Random(2)
  for (const at of [0, 3, 7, ...Array.from({ length: 3 }, () => random.between(8, lastRecord.length - 30))]) {
    const dir = copyOf(beforeLast)
    appendFileSync(logOf(dir), tear(lastRecord, at))
    expect(await readAll(dir)).toBe(earlier)
  }
})

test.each([
  ['is behind', (path) => cpSync(join(beforeLast, 'db/WRITES'), path)],
  ['is empty', (path) => truncateSync(path)],
  ['holds zeros', (path) => writeFileSync(path, Buffer.alloc(33))],
  ['is gone', (path) => rmSync(path)],
])('it is no damage if the count of writes, which is not fsynced, %s', async (_, change) => {
  const dir = copyOf(original)
  change(join(dir, 'db/WRITES'))
  expect(await readAll(dir)).toBe(rows)
})
