import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, afterEach, expect, test } from '@jest/globals'
import { root, temporaryFolder } from '../../../test/cluster/command.js'
import { until } from '../../../test/cluster/wait.js'
import { HostedVoter } from '../src/voters/hosted-voter.js'
import { VOTER_LIMITS } from '../src/voters/voter-thread.js'

const folder = temporaryFolder()
const path = join(folder, 'voter.mjs')
let voter, warnings
afterEach(() => voter?.stop())
afterAll(() => rmSync(folder, { recursive: true }))

function write({ top = '', check = '', governs = 'token' }) {
  writeFileSync(
    path,
    `import { EventEmitter } from 'node:events'
     ${top}
     export default { name: 'own', governs: ['${governs}'], timeoutMs: 500, async check(tx, { signal }) {
       if (tx.args.isOdd) { ${check} }
       return { kind: 'approve' }
     } }`,
  )
}

async function load(source, limits = {}) {
  write(source)
  warnings = []
  const log = { info() {}, warn: (fields) => warnings.push(fields) }
  const options = { script: join(root, 'dist/voter-thread.js'), limits: { ...VOTER_LIMITS, ...limits } }
  voter = await HostedVoter.load(path, log, options)
}

const ask = (args = {}, signal = new AbortController().signal) =>
  voter.check({ args }, { id: '', member: 'acme', signal }).then(
    ({ kind }) => kind,
    ({ message }) => message,
  )

test.each([
  ['a promise', `Promise.reject(new Error('boom'))`, 'boom'],
  ['a promise, with no error', `Promise.reject({ why: 'boom', how() {} })`, 'boom'],
  ['a microtask', `queueMicrotask(() => { throw new Error('boom') })`, 'boom'],
  ['a timer', `await new Promise(() => setTimeout(() => { throw new Error('boom') }))`, 'boom'],
  ['an emitter', `process.nextTick(() => new EventEmitter().emit('error', new Error('boom')))`, 'boom'],
  ['an exit', `process.exit(3)`, 'exited with code 3'],
  ['its memory', `for (const all = []; ; ) all.push(Array(1e5).fill(0))`, 'memory'],
])('a fault in %s rejects that call and the next, and is logged', async (_, check, cause) => {
  await load({ check }, { heapMb: 32 })
  expect(await ask()).toBe('approve')
  expect(await ask({ isOdd: true })).toContain(cause)
  expect(await ask()).toContain(cause)
  expect(warnings).toMatchObject([{ code: 'VOTER_FAILED', err: { message: expect.stringContaining(cause) } }])
})

test.each([
  `Promise.reject(new Error('boom'))`,
  `setTimeout(() => { throw new Error('boom') }); await new Promise((done) => setTimeout(done, 5))`,
])('a voter that strays as it loads still governs, and rejects: %s', async (top) => {
  await load({ top })
  expect([voter.governs, await ask()]).toEqual([['token'], 'boom'])
})

test('an error that the check throws, or a timeout, costs that call alone', async () => {
  await load({ check: `if (tx.args.hangs) await new Promise(() => {}); throw new Error('boom')` })
  expect(await ask({ isOdd: true })).toBe('boom')
  expect(await ask({ isOdd: true, hangs: true }, AbortSignal.timeout(1))).toBe('aborted')
  expect([await ask(), warnings]).toEqual(['approve', []])
})

test('a voter that blocks its thread is ended', async () => {
  await load({ check: 'for (;;);' }, { stuckMs: 10 })
  expect(await ask({ isOdd: true }, AbortSignal.timeout(1))).toContain('blocked its thread')
})

test('it is loaded again after a fault, but only to govern the same contracts', async () => {
  await load({ check: 'process.exit()' }, { reloadMs: 10 })
  write({ governs: 'other' })
  await ask({ isOdd: true })
  await until('it is refused', () => warnings.some(({ err }) => err.message.includes('other contracts')))
  expect(await ask()).toContain('exited')
  write({})
  await until('it votes again', async () => (await ask()) === 'approve')
})

test.each([
  [`throw new Error('boom')`, {}, 'does not load: boom'],
  [`process.exit()`, {}, 'does not load: it exited'],
  [`await new Promise(() => setInterval(() => {}, 1000))`, { loadMs: 10 }, 'does not load within'],
])('one that does not load is refused: %s', async (top, limits, message) => {
  await expect(load({ top }, limits)).rejects.toThrow(message)
})
