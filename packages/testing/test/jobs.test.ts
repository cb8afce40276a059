import { afterEach, expect, test } from '@jest/globals'
import { approve, defineVoter } from 'psephos/contract'
import { testLedger } from 'psephos/testing'
import rules from './contracts/alarm-rules.js'
import alarms from './contracts/alarms.js'

const HOUR = 3_600_000
let ledger
afterEach(() => ledger.close())

async function open(members = 1) {
  ledger = await testLedger({ contracts: [alarms], policies: [rules], members })
  const start = ledger.clock.now()
  const { set, unset, rung } = ledger.as('alice').contract('alarms')
  const ring = async (hours, args) => (await set({ at: start + hours * HOUR, name: 'ring', args })).result
  return { start, set, unset, rung, ring, contracts: ledger.as('auditor').contracts }
}

test('jobs run once, in order, each at its own time and as the contract, with no await on the clock', async () => {
  const { start, ring, rung, unset, contracts } = await open(3)
  await ring(2, { tag: 'daily', everyMs: 24 * HOUR })
  const [first, cancelled] = [await ring(1, { tag: 'once' }), await ring(1, { tag: 'never' })]
  expect([(await unset({ job: cancelled })).result, (await unset({ job: cancelled })).result]).toEqual([true, false])
  await ledger.clock.set(start + HOUR - 1000)
  expect(await rung()).toEqual([])
  ledger.clock.advance('2d')
  expect(ledger.clock.now()).toBe(start + 49 * HOUR - 1000)
  const shown = (await rung()).map(({ tag, at, by }) => [tag, Math.floor((at - start) / 2000) / 1800, by])
  const self = 'alarms@_contract'
  expect(shown).toEqual([
    ['once', 1, self],
    ['daily', 2, self],
    ['daily', 26, self],
  ])
  expect((await unset({ job: first })).result).toBe(false)
  expect((await contracts.jobs()).jobs).toMatchObject([
    { method: 'ring', by: 'alice@member-1', args: { tag: 'daily' } },
  ])
  expect((await contracts.jobs({ state: 'cancelled', contract: 'alarms' })).jobs).toMatchObject([{ id: cancelled }])
})

test('a failure or a vote against is recorded, and told to whoever scheduled it alone', async () => {
  const { ring, rung, contracts } = await open(6)
  const ids = []
  for (const tag of ['broken', 'forbidden', 'opposed']) ids.push(await ring(1, { tag }))
  await ledger.clock.advance('2h')
  expect(await Promise.all(ids.map((id) => contracts.job(id)))).toMatchObject([
    { state: 'failed', reason: 'BROKEN', message: expect.stringContaining('alarms.ts:') },
    { state: 'failed', reason: 'QUIET' },
    { state: 'rejected', message: expect.stringContaining('not alarms@_contract for alice@member-1') },
  ])
  expect(await rung()).toEqual([])
  expect(ledger.events({ contract: '_registry', name: 'JobFailed' })).toHaveLength(3)
  expect(await ledger.as('alice').contracts.job(ids[0])).not.toHaveProperty('args')
  expect(await ledger.as('bob').contracts.job(ids[0])).toBeUndefined()
  expect((await ledger.as('bob').contracts.jobs({ state: 'failed' })).jobs).toEqual([])
})

test('a job that needs approval is a proposal, and a deadline is a job', async () => {
  const { ring, rung, contracts } = await open()
  const ids = [await ring(1, { tag: 'loud' }), await ring(2, { tag: 'loud' })]
  await ledger.clock.advance('3h')
  const [approved, left] = await Promise.all(ids.map((id) => contracts.job(id)))
  expect((await ledger.approve(approved.endedIn)).state).toBe('enacted')
  expect(await rung()).toMatchObject([{ tag: 'loud', by: 'alarms@_contract' }])
  expect((await contracts.jobs()).jobs).toMatchObject([{ contract: '_proposals', args: { id: left.endedIn } }])
  await ledger.clock.advance('1d')
  expect(ledger.events({ contract: '_proposals' }).at(-1).data).toMatchObject({ id: left.endedIn, state: 'expired' })
})

test('whoever schedules a job cannot be its second pair of eyes, nor that of the jobs that follow', async () => {
  const { start, contracts } = await open(2)
  const officer = ledger.as('officer@member-1')
  await officer.contract('alarms').set({ at: start + HOUR, name: 'ring', args: { tag: 'watched', everyMs: HOUR } })
  for (let round = 0; round < 2; round++) {
    await ledger.clock.advance('2h')
    const [{ endedIn, by }] = (await contracts.jobs({ state: 'proposed' })).jobs
    expect(by).toBe('officer@member-1')
    await expect(officer.proposals.approve(endedIn)).rejects.toMatchObject({ reason: 'NOT_AN_APPROVER' })
    expect(await ledger.approve(endedIn)).toMatchObject({ state: 'enacted', scheduledBy: by })
  }
})

test('what could never run, or is undone, schedules nothing', async () => {
  const { start, set, contracts } = await open()
  const good = { at: start + HOUR, name: 'ring', args: { tag: 'a' } }
  for (const [change, message] of [
    [{ fails: true }, 'UNDONE'],
    [{ at: 60_000 }, 'such as ctx.now + 60_000'],
    [{ at: '2030-01-01' }, 'got string'],
    [{ name: 'rign' }, 'no method or query named "rign"'],
    [{ name: 'rung', args: {} }, 'only a method'],
    [{ name: 'guarded', args: {} }, 'does not admit'],
    [{ args: { tag: 1 } }, 'tag: expected a string'],
    [{ args: { tag: 'x'.repeat(20_000) } }, 'at most 16384 characters'],
    [{ times: 1001 }, 'at most 1000 jobs'],
  ])
    await expect(set({ ...good, ...change })).rejects.toThrow(message)
  expect((await contracts.jobs()).jobs).toEqual([])
  const { result: id } = await set({ ...good, at: 0 })
  await expect(ledger.as('officer').contract('_ledger').runJob({ id })).rejects.toThrow("only members' nodes")
})

test('jobs that multiply die out, and their list comes in pages', async () => {
  const { set, contracts } = await open()
  await set({ at: 0, name: 'spawn', args: { times: 60 } })
  await ledger.clock.advance('1m')
  const first = await contracts.jobs()
  const second = await contracts.jobs({ after: first.next })
  expect([new Set([...first.jobs, ...second.jobs].map(({ id }) => id)).size, second.next]).toEqual([60, undefined])
  await ledger.clock.advance('1d')
  expect((await contracts.jobs()).jobs).toEqual([])
  expect((await contracts.jobs({ state: 'failed' })).jobs[0].reason).toBe('JOB_FAMILY_TOO_LARGE')
})

test('a job waits out an index that is being built', async () => {
  const { start, set, rung, contracts } = await open()
  const at = (Math.floor(start / (24 * HOUR)) + 2) * 24 * HOUR
  const { result: id } = await set({ at, name: 'ring', args: { tag: 'early' } })
  await ledger.clock.set(at + HOUR)
  expect(await contracts.job(id)).toMatchObject({ state: 'done', putOff: 4 })
  expect(await rung()).toHaveLength(1)
})

test('a job waits out a voter that is down, which sees who scheduled it', async () => {
  const seen = []
  const check = ({ method, scheduledBy }) =>
    method === 'ring' && seen.push(scheduledBy) < 3 ? Promise.reject(new Error('down')) : approve()
  const voters = { 'member-1': [defineVoter({ governs: ['alarms'], timeoutMs: 60_000, check })] }
  ledger = await testLedger({ contracts: [alarms], members: 1, voters })
  const alice = ledger.as('alice')
  const at = ledger.clock.now() + HOUR
  const { result: id } = await alice.contract('alarms').set({ at, name: 'ring', args: { tag: 'a' } })
  await ledger.clock.advance('2h')
  expect([(await alice.contracts.job(id)).state, seen]).toEqual(['done', Array(3).fill('alice@member-1')])
})
