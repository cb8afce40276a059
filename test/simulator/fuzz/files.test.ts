import { createHash } from 'node:crypto'
import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gunzipSync, gzipSync } from 'node:zlib'
import { afterAll, expect, test } from '@jest/globals'
import { encodeValue, InvalidValue } from '@psephos/core'
import { verifyExports } from '@psephos/node/audit'
import { PsephosError, verifyReceipt } from '@psephos/sdk'
import { FileError } from '@psephos/sdk/files'
import fc from 'fast-check'
import identity from '../../../contracts/governance/identity.js'
import { UsageError } from '../../../packages/cli/src/frame/command.js'
import { parseUsersCsv } from '../../../packages/cli/src/governance/users-csv.js'
import { describe } from '../../../packages/contract/src/guest/describe.js'
import { readBackup } from '../../../packages/node/src/backup/format.js'
import { NodeError } from '../../../packages/node/src/node-error.js'
import { parseManifest } from '../../../packages/sandbox/src/runtime/code/manifest.js'
import { parseKey } from '../../../packages/sdk/src/keys/key-format.js'
import { cursorOf, parseCursor } from '../../../packages/sdk/src/past/cursor.js'
import { RELEASES, unpack } from '../../fixtures/releases.js'
import { Random } from '../world/random.js'
import { mutateText } from './mutate.js'

/** For a longer search than the suite has time for. */
const SCALE = Number(process.env.FUZZ_SCALE ?? 1)
const dir = unpack(RELEASES.at(-1))
afterAll(() => rmSync(dir, { recursive: true }))
const read = (name) => readFileSync(join(dir, name), 'utf8')
const sha256 = (text) => createHash('sha256').update(text).digest('hex')
const random = fc.noShrink(fc.integer()).map((seed) => new Random(seed))

/** Each input gives a value, which `decode` may check, or one of the errors that users are meant to see. */
async function fuzz(runs, input, decode, ...clearErrors) {
  const outcomes = new Set()
  const property = fc.asyncProperty(input, async (one) => {
    try {
      await decode(one)
      outcomes.add('read')
    } catch (error) {
      if (!clearErrors.some((kind) => error instanceof kind)) throw error
      outcomes.add('refused')
    }
  })
  await fc.assert(property, { seed: 1, numRuns: runs * SCALE })
  expect([...outcomes].sort()).toEqual(['read', 'refused'])
}

const mutantsOf = (text) => random.map((random) => (random.chance(0.02) ? text : mutateText(text, random)))

/** A field that holds JSON as text is mutated inside, as a rule. */
function mutateAround(line, field, random) {
  const json = JSON.parse(line)
  if (typeof json[field] !== 'string' || random.chance(0.3)) return mutateText(line, random)
  return JSON.stringify({ ...json, [field]: mutateText(json[field], random) })
}

/** One line is changed, dropped or repeated, and the checksum put right, so that the rest of the reader is reached. */
function forgeriesOf(text, ending) {
  const lines = text.trimEnd().split('\n').slice(0, -1)
  return random.map((random) => {
    const at = random.pick([0, random.between(0, lines.length - 1), random.between(0, lines.length - 1)])
    const line = lines[at]
    const changed = random.chance(0.8)
      ? [mutateAround(line, 'envelope', random)]
      : random.pick([[], [line], [line, line]])
    const body = lines.toSpliced(at, 1, ...changed).join('\n') + '\n'
    return body + JSON.stringify({ ...ending, sha256: sha256(body) })
  })
}

test('a manifest', () => fuzz(600, mutantsOf(encodeValue(describe(identity))), parseManifest, InvalidValue))

test('a cursor', () => {
  const network = 'ab'.repeat(32)
  const sound = cursorOf(network, 'events', { height: 12, index: 3 }, 4)
  const spliced = fc
    .tuple(fc.nat(sound.length), fc.nat(2), fc.oneof(fc.string({ unit: 'binary', maxLength: 2 }), fc.bigInt()))
    .map(([at, cut, text]) => sound.slice(0, at) + text + sound.slice(at + cut))
  const decode = (text) =>
    expect(Object.values(parseCursor(network, 'events', text)).every(Number.isSafeInteger)).toBe(true)
  return fuzz(300, spliced, decode, PsephosError)
})

test('a list of users', () => {
  const row = (number) => `user${number},${number.toString(16).padStart(64, '0')},clerk\n`
  const debris = fc.constantFrom(...'",;\t|\r\n@ \0\ufeff\ud800', '""', 'name', 'key', 'roles', '\n'.repeat(60))
  const file = fc
    .tuple(
      fc.constantFrom(2, 60),
      fc.array(fc.tuple(fc.nat(150), fc.boolean(), debris), { maxLength: 3 }),
      fc.constantFrom('utf8', 'utf16le'),
      fc.nat(1),
    )
    .map(([rows, edits, encoding, cut]) => {
      let text = `name,key,roles\n${Array.from({ length: rows }, (_, number) => row(number)).join('')}`
      for (const [offset, fromEnd, piece] of edits) {
        const at = fromEnd ? text.length - offset : offset
        text = text.slice(0, at) + piece + text.slice(at)
      }
      const bytes = Buffer.from(`\ufeff${text}`, encoding)
      return bytes.subarray(0, bytes.length - cut)
    })
  function decode(bytes) {
    const { users } = parseUsersCsv('users.csv', bytes, { member: 'acme', genesisHash: '0'.repeat(64) })
    expect(
      users.map(({ name, key }) => `${name} ${key}`).filter((one) => !/^[\w.+-]+ [0-9a-f]{64}$/.test(one)),
    ).toEqual([])
  }
  return fuzz(
    300,
    fc.oneof({ weight: 9, arbitrary: file }, { weight: 1, arbitrary: fc.uint8Array().map(Buffer.from) }),
    decode,
    UsageError,
  )
})

test('a key file', async () => {
  const { publicKey } = await parseKey(read('alice.key'))
  const decode = async (text) => expect((await parseKey(text)).publicKey).toEqual(publicKey)
  await fuzz(300, mutantsOf(read('alice.key')), decode, FileError)
})

test('a proof', () => {
  const { proof } = JSON.parse(read('facts.json'))
  const { genesisHash } = JSON.parse(read('node/profile.json'))
  const { calls, result, id } = verifyReceipt(proof, genesisHash)
  const mutants = random.map((random) => mutateAround(JSON.stringify(proof), 'evidence', random))
  const decode = (text) => {
    const verified = verifyReceipt(text, genesisHash)
    expect([verified.calls, verified.result, verified.id]).toEqual([calls, result, id])
  }
  return fuzz(600, mutants, decode, PsephosError)
})

test('a backup', () => {
  const [header, rows, ...rest] = gunzipSync(readFileSync(join(dir, 'node.backup')))
    .toString()
    .split('\n')
  const short = [
    header,
    JSON.stringify(
      JSON.parse(rows)
        .filter(([, value]) => value.length < 200)
        .slice(0, 5),
    ),
    ...rest,
  ]
  const path = join(dir, 'forged.backup')
  const isRow = (row) => Array.isArray(row) && row.length === 2 && row.every((text) => typeof text === 'string')
  function decode(text) {
    writeFileSync(path, gzipSync(text))
    return readBackup(path, { header() {}, rows: (page) => expect(page.every(isRow)).toBe(true) })
  }
  return fuzz(150, forgeriesOf(short.join('\n'), {}), decode, FileError)
})

test('an export', async () => {
  const path = join(dir, 'forged.jsonl')
  const verify = async (file) => (await verifyExports([file], { execute: false, progress() {} }))[0]
  const { head } = await verify(join(dir, 'ledger.jsonl'))
  async function decode(text) {
    writeFileSync(path, text)
    expect((await verify(path)).head).toBe(head)
  }
  await fuzz(60, forgeriesOf(read('ledger.jsonl'), { type: 'end' }), decode, FileError, NodeError)
})
