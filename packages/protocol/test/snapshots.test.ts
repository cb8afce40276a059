import { randomBytes } from 'node:crypto'
import { expect, test } from '@jest/globals'
import { Batch, DEFAULT_TIMING, hash, hashGenesis, hashHeader, keyOf, keyPairFromSeed } from '@psephos/core'
import fc from 'fast-check'
import { mutateText } from '../../../test/simulator/fuzz/mutate.js'
import { Random } from '../../../test/simulator/world/random.js'
import { SnapshotFetcher } from '../src/snapshots/fetcher.js'
import { hashPage, readPage } from '../src/snapshots/page.js'
import { decodeFrame, encodeFrame } from '../src/wire/messages.js'

test('a page is the same however much of the state had reached the disk', () => {
  const key = fc.constantFrom('b/1', 's/a', 's/a\0', 's/b', 's/c', 's/d', 's/e', 't/1')
  const value = fc.constantFrom(undefined, 'x', 'y', 'z'.repeat(400_000))
  const property = fc.property(fc.array(fc.tuple(key, value), { maxLength: 20 }), fc.nat(20), (writes, cut) => {
    function pageWith(written, unwritten, rowsPerScan) {
      const rows = [...new Map(written)].filter(([, held]) => held).sort(([a], [b]) => (a < b ? -1 : 1))
      const scan = ({ from, to }, done) => done(rows.filter(([at]) => at >= from && at < to).slice(0, rowsPerScan))
      let digest
      readPage({ disk: { scan }, unwritten: new Map(unwritten) }, '', (page) => (digest = hashPage('', '', page)))
      return digest
    }
    expect(pageWith(writes.slice(0, cut), writes.slice(cut), 2)).toBe(pageWith(writes, [], 100))
  })
  fc.assert(property, { seed: 1 })
})

const keys = [1, 2, 3, 4, 5, 6].map((seed) => keyPairFromSeed(new Uint8Array(32).fill(seed)))
const members = keys.map((key, at) => ({ name: `member-${at + 1}`, key: keyOf(key), addresses: [] }))
const genesis = { format: 1, name: 'test', timeMs: 0, timing: DEFAULT_TIMING, members, state: '0'.repeat(64) }
const network = hashGenesis(genesis)
const header = {
  height: 1,
  previous: network,
  epoch: 0,
  throughUs: 250_000,
  size: 1,
  root: hash(''),
  nextMembers: null,
}
const head = hashHeader(header)

function sign(key, statement) {
  const batch = new Batch(network, keyOf(key), 0)
  const signed = batch.add(statement)
  batch.finish(key.sign(batch.close()))
  return signed
}
const block = { header, seal: keys.map((key) => sign(key, { type: 'seal', height: 1, head, throughUs: 250_000 })) }
const SOUND = { rows: [['token/balances/a', 'v 5']], isLast: true, stateHash: 1 }
const FLIPPED = { rows: [['token/balances/a', 'v 4']], isLast: true, stateHash: 1 }
const reply = (vouched, sent = vouched, sealed = block) => ({
  digest: hashPage(head, 'a', vouched),
  contents: { block: sealed, ...sent },
})

const signedTime = (at, challenge) => sign(keys[at], { type: 'time', challenge, timeUs: 0 })

/** Each member gives its page, or with `undefined` says nothing. Only those that are `reached` have a link. */
async function fetchFrom(pages, { garble = (frame) => frame, reached = 6, key = 'outsider', time = signedTime } = {}) {
  const reported = []
  const clock = {
    monotonicUs: () => 0,
    after(_, action) {
      const timer = setImmediate(action)
      return () => clearImmediate(timer)
    },
  }
  const log = { warn: ({ member }) => reported.push(member) }
  const fetcher = new SnapshotFetcher({ genesis, key, clock, random: randomBytes, log })
  members.slice(0, reached).forEach((member, at) => {
    const page = pages[at]
    const link = {
      remoteKey: member.key,
      send(frame) {
        const [{ type, throughUs, from, withRows, challenge }] = decodeFrame(frame)
        const welcome = () => ({ type: 'welcome', time: time(at, challenge), genesis: null, changes: [] })
        const state = {
          type: 'state',
          throughUs,
          from,
          sealedUs: 0,
          page: page && { ...page, ...(!withRows && { contents: null }) },
        }
        const answer = type === 'hello' ? encodeFrame([welcome()]) : page !== undefined && encodeFrame([state])
        if (answer) queueMicrotask(() => fetcher.received(link, at === 0 && withRows ? garble(answer) : answer))
      },
    }
    fetcher.opened(link)
  })
  await Promise.resolve()
  return { rows: (await fetcher.page(250_000, 'a'))?.rows, reported }
}

test.each([
  ['a flipped byte on its disk', reply(FLIPPED), ['member-1']],
  ['rows that are not those of its digest', reply(SOUND, FLIPPED), ['member-1']],
  ['a block that is not sealed', reply(SOUND, SOUND, { header, seal: block.seal.slice(0, 4) }), ['member-1']],
  ['no such snapshot', null, []],
  ['no answer', undefined, []],
])('the first member has %s, and the page comes from the others', async (_, first, reported) => {
  expect(await fetchFrom([first, reply(SOUND), reply(SOUND)])).toEqual({ rows: SOUND.rows, reported })
})

test('a page that only f members vouch for is not taken', async () => {
  expect((await fetchFrom([reply(FLIPPED), reply(SOUND), null, undefined])).rows).toBeUndefined()
})

test.each([
  ['f+1 keys, which may be retired', { reached: 2 }, false],
  ['n-f-1 keys', { reached: 4 }, false],
  ['n-f keys', { reached: 5 }, true],
  ['n-f-1 keys and its own', { reached: 4, key: members[5].key }, true],
  ['n-f-2 keys and its own', { reached: 3, key: members[5].key }, false],
  ['n-f-1 members that have no time without it', { reached: 4, key: members[5].key, time: () => null }, true],
  ['n-f-1 members that have no time', { reached: 4, time: () => null }, false],
  ['answers to an old challenge', { time: (at) => signedTime(at, 'old') }, false],
  ["one key's answer from every member", { time: (_, challenge) => signedTime(0, challenge) }, false],
])('a page is taken only from a committee that n-f show to be in office: %s', async (_, options, isTaken) => {
  const { rows } = await fetchFrom(Array(6).fill(reply(SOUND)), options)
  expect(rows).toEqual(isTaken ? SOUND.rows : undefined)
})

test('however the first member garbles its page, the true one is taken', () => {
  const property = fc.asyncProperty(fc.integer(), async (seed) => {
    const garble = (frame) => mutateText(frame, new Random(seed))
    expect((await fetchFrom(Array(3).fill(reply(SOUND)), { garble, time: () => null })).rows).toEqual(SOUND.rows)
  })
  return fc.assert(property, { seed: 1, numRuns: 100 })
})
