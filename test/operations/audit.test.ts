import { createHash } from 'node:crypto'
import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, expect, jest, test } from '@jest/globals'
import { verifyExports } from '@psephos/node/audit'
import { createExecutor } from '@psephos/sandbox'
import fc from 'fast-check'
import { sharedHead, startCluster, temporaryFolder } from '../cluster/index.js'
import { STORE } from './support.js'

const dir = temporaryFolder()
afterAll(() => rmSync(dir, { recursive: true }))

const cluster = await startCluster({ files: [STORE], args: ['--nodes', '1'], cwd: dir })
try {
  const store = (await cluster.connect('alice')).contract('store')
  await store.note({ key: '引用😀', text: 'awkward' })
  await sharedHead(cluster.nodes)
  await store.fill({ from: 0, count: 3 })
  await sharedHead(cluster.nodes)
  await cluster.json('audit', 'export', 'ledger.jsonl', '--dir', cluster.nodes[0].dir)
} finally {
  await cluster.close()
}
const original = readFileSync(join(dir, 'ledger.jsonl'), 'utf8')
const lines = original.trimEnd().split('\n').slice(0, -1)
const lineOf = (...texts: string[]) => lines.findIndex((line) => texts.every((text) => line.includes(text)))

async function verify(contents, options = {}) {
  writeFileSync(join(dir, 'copy.jsonl'), contents)
  return (await verifyExports([join(dir, 'copy.jsonl')], { execute: false, progress() {}, ...options }))[0]
}

/** As a forger would leave them, with the checksum put right. */
function forged(changed: string[]) {
  const text = changed.map((line) => `${line}\n`).join('')
  return `${text}${JSON.stringify({ type: 'end', sha256: createHash('sha256').update(text).digest('hex') })}\n`
}
const edited = (at: number, from, to) => forged(lines.with(at, lines[at].replace(from, to)))

test('a file saved with a byte-order mark, CRLF and empty lines verifies as the original does', async () => {
  expect(await verify(`\ufeff${original.replaceAll('\n', '\r\n\r\n')}`)).toEqual(await verify(original))
})

test('any flipped bit is reported', async () => {
  const bytes = Buffer.from(original)
  const place = fc.integer({ min: 0, max: lines.length }).chain((line) => {
    const start = Buffer.byteLength(lines.slice(0, line).join('\n')) + Math.sign(line)
    return fc.noBias(fc.integer({ min: start, max: bytes.indexOf('\n', start) - 1 }))
  })
  const property = fc.asyncProperty(place, fc.nat(7), async (at, bit) => {
    const copy = Buffer.from(bytes)
    copy[at] ^= 1 << bit
    await expect(verify(copy)).rejects.toThrow(/copy\.jsonl/)
  })
  await fc.assert(property, { seed: 1, numRuns: 60 })
})

const evidence = lineOf('"evidence"', 'awkward')
const seals = lines.flatMap((line, at) => (line.startsWith('{"type":"seal"') ? [at] : []))
const signature = /[\w-]{85}[AQgw](?=\\")/g
const spoilt = (text: string) => (text[0] === 'A' ? 'B' : 'A') + text.slice(1)

test.each([
  [
    'a readable line',
    () => edited(lineOf('"transaction"', 'awkward'), 'awkward', 'awkwarx'),
    /transaction \d+ \(\w{64}\): the line does not say/,
  ],
  ['arguments', () => edited(evidence, 'awkward', 'awkwarx'), /transaction \d+: its calls are not what its caller/],
  [
    'a written value',
    () => edited(evidence, /(put[\\",]+)awkward/, '$1awkwarx'),
    /its effects are not those that the members voted/,
  ],
  ['a seal', () => edited(seals[0], signature, spoilt), /block 1: its seal is not/],
  [
    'a missing block',
    () => forged(lines.toSpliced(seals[0], seals[1] - seals[0])),
    /block 1: block 2 stands in its place/,
  ],
  ['a missing end', () => lines.slice(0, seals.at(-1)).join('\n'), /cut short/],
  ['a CSV export', () => 'height,index\r\n', /not an export as JSON Lines/],
])('it names the first thing that is wrong: %s', async (_, make, message) => {
  await expect(verify(make())).rejects.toMatchObject({ code: 'AUDIT_FAILED', message: expect.stringMatching(message) })
})

test("another network's export is refused", async () => {
  await expect(verify(original, { genesisHashes: ['0'.repeat(64)] })).rejects.toThrow(/it is of network/)
})

test('effects that members signed, but that the contract does not give, are found by executing it', async () => {
  // Seen from an executor that differs, these honest members are ones that colluded.
  const prototype = Object.getPrototypeOf(await createExecutor({ member: '' }))
  const { execute } = prototype
  const spy = jest.spyOn(prototype, 'execute').mockImplementation(function (request, caller, state) {
    const execution = execute.call(this, request, caller, state)
    if (request.calls[0].method === 'fill') state.put('store/rows/other', '1')
    return execution
  })
  await expect(verify(original, { execute: true })).rejects.toThrow(/executed again, it differs in its writes$/)
  spy.mockRestore()
  expect(await verify(original, { execute: true })).toMatchObject({ executed: true })
})
