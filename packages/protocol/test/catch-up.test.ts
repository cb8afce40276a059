import { expect, test } from '@jest/globals'
import { decodeEnvelope, encodeEnvelope, hashHex } from '@psephos/core'
import { Replica } from '../src/replica/replica.js'
import { rebuildLedger } from '../src/sealing/rebuild.js'
import { chunkCodec } from '../src/storage/block-rows.js'
import { ifSound, withChecksum } from '../src/storage/checksums.js'
import { KEYS } from '../src/storage/layout.js'
import { genesis, makeAttempt, usOf } from '../../core/test/cast.js'
import { Scene } from './harness/play.js'

/** A replica that has sealed two blocks, and then an empty window. */
function sealTwoBlocks(program = 'put z 3') {
  const scene = new Scene()
  scene.give('let A = alice at 10: put x 1', 'let B = alice at 20: put y 2', `let C = alice at 260: ${program}`)
  for (const name of 'ABC')
    scene.give(`alice: attempt ${name}`, `alice: decided ${name} d${name} votes(m1-m6 d${name})`)
  scene.give('until 1251', 'm2-m5: report 0..500 250=[A B] 500=[C]', 'm2-m5: seal block1 through 250')
  scene.give('m2-m5: seal block2 through 500', 'm2-m6: seal block2 through 750')
  return scene.host
}

const sync = (source, height = 1, asker = 'm2') => source.ask(asker, { type: 'sync', height, chunk: 0 }, 'blocks')

/** One that has missed it all, and has just asked m2. */
function fallBehind() {
  const scene = new Scene()
  expect(scene.give('m2: heartbeat, sealed through 750', 'until 501')).toContain('send m2: sync at height 1')
  return scene.host
}

function receive(host, blocks, sender = 'm2') {
  host.ask(sender, blocks)
  const { height, throughUs } = Replica.inspect(host.replica).archive.sealed
  return { height, throughUs }
}

const ledgerOf = (rows) => [...rows].filter(([key]) => /^[bhns]\//.test(key)).sort()

test('a replica that is behind takes the blocks of the member that it asked, and ends with the same rows', () => {
  const [source, host] = [sealTwoBlocks(), fallBehind()]
  expect(receive(host, sync(source), 'm3').height).toBe(0)
  expect(receive(host, sync(source))).toEqual({ height: 2, throughUs: usOf(750) })
  expect(ledgerOf(host.rows)).toEqual(ledgerOf(source.rows))
  expect(host.events.map(({ type }) => type)).toEqual(['block', 'sealed', 'block', 'sealed', 'sealed'])
})

test('blocks are served to members, and not to users', () => {
  const source = sealTwoBlocks()
  expect(sync(source, 2).pieces).toMatchObject([{ block: { header: { height: 2 } } }])
  expect(sync(source, 1, 'alice')).toBeUndefined()
})

const withChunk = (change) => (piece) => ({
  ...piece,
  chunks: [encodeEnvelope(chunkCodec, change(decodeEnvelope(chunkCodec, piece.chunks[0])))],
})

test.each([
  ['four signatures', (piece) => ({ ...piece, block: { ...piece.block, seal: piece.block.seal.slice(1) } })],
  [
    'another header',
    (piece) => ({ ...piece, block: { ...piece.block, header: { ...piece.block.header, previous: hashHex('') } } }),
  ],
  ['the next block in its place', (_, next) => next],
  ['no first chunk', (piece) => ({ ...piece, firstChunk: 1 })],
  ['a chunk that cannot be read', (piece) => ({ ...piece, chunks: ['['] })],
  ['an empty chunk', (piece) => ({ ...piece, chunks: [...withChunk(() => [])(piece).chunks, ...piece.chunks] })],
  ['a transaction left out', withChunk(([first]) => [first])],
  ['a transaction twice', withChunk(([first, second]) => [first, second, second])],
  ['its transactions out of order', withChunk(([first, second]) => [second, first])],
  [
    'a certificate cut short',
    withChunk(([first, second]) => [first, { ...second, certificate: { ...second.certificate, votes: [] } }]),
  ],
])('a block with %s is not taken, nor is the seal that follows it', (_, spoil) => {
  const { pieces, ...rest } = sync(sealTwoBlocks())
  const spoilt = { ...rest, pieces: [spoil(...pieces), pieces[1]] }
  expect(receive(fallBehind(), spoilt)).toEqual({ height: 0, throughUs: usOf(0) })
})

test('a long reply comes in parts, and the next is asked for at once', () => {
  const [source, host] = [sealTwoBlocks(`put z ${'3'.repeat(600_000)}`), fallBehind()]
  const blocks = sync(source)
  expect(blocks).toMatchObject({ more: true, seal: null })
  expect(host.ask('m2', blocks, 'sync')).toEqual({ type: 'sync', height: 3, chunk: 0 })
  expect(host.ask('m2', blocks, 'sync')).toBeUndefined()
})

test('a source that says there is more, and sends little, loses its turn', () => {
  const [blocks, host] = [sync(sealTwoBlocks()), fallBehind()]
  expect(host.ask('m2', { ...blocks, pieces: blocks.pieces.slice(0, 1), more: true }, 'sync')).toBeUndefined()
  expect(receive(host, blocks).height).toBe(1)
})

test('a replica is stranded once it has asked every member in turn, and four have pruned the block', () => {
  const scene = new Scene()
  scene.give('m2-m6: heartbeat, sealed through 750')
  const stranded = Array.from({ length: 7 }, (_, turn) => {
    const [, source] = /send (m\d): sync/.exec(scene.give(`until ${501 + 250 * turn}`))
    scene.give('m2-m6: pruned 2', `${source}: pruned 1`, 'm2-m6: pruned 1')
    return scene.host.events.some(({ type }) => type === 'stranded')
  })
  expect(stranded.indexOf(true)).toBe(6)
})

test('the state is rebuilt from the blocks, unless one is damaged', async () => {
  const { rows } = sealTwoBlocks()
  const rebuild = async (damaged) => {
    const made = new Map()
    const write = (operations, done) => done(operations.forEach(([key, value]) => made.set(key, value)))
    const soundRow = (key) => (key === damaged ? undefined : ifSound(key, rows.get(key)))
    await rebuildLedger({ get: (key) => made.get(key), write }, { genesis, state: [] }, soundRow)
    return made
  }
  const made = await rebuild()
  expect([ledgerOf(made), made.get(KEYS.sealed)]).toEqual([ledgerOf(rows), rows.get(KEYS.sealed)])
  await expect(rebuild(KEYS.chunk(2, 0))).rejects.toThrow('block 2 is damaged')
})

test('a block of several chunks is taken in parts, and blocks that it has already are passed over', () => {
  const { pieces, ...rest } = sync(sealTwoBlocks())
  const part = (at) => ({ ...withChunk((all) => [all[at]])(pieces[0]), firstChunk: at })
  const host = fallBehind()
  expect(receive(host, { ...rest, seal: null, pieces: [part(0), part(1)] }).height).toBe(1)
  host.clock.advance(250)
  expect(receive(host, { ...rest, pieces }).height).toBe(2)
})

/** The first half of block 1, made to look like a full reply. */
function paddedStart() {
  const { pieces } = sync(sealTwoBlocks())
  const [first] = withChunk(([one]) => [one])(pieces[0]).chunks
  return { type: 'blocks', pieces: [{ ...pieces[0], chunks: [first.padEnd(2 ** 20)] }], seal: null, more: true }
}

test('a long block goes on from the chunk where the last reply ended', () => {
  const reply = paddedStart()
  expect(fallBehind().ask('m2', reply, 'sync')).toEqual({ type: 'sync', height: 1, chunk: 1 })
})

test('a source that pads its replies gives way after 16 ticks', () => {
  const [reply, host] = [paddedStart(), fallBehind()]
  host.deliver('m3', host.heartbeat({ sealedUs: usOf(750) }))
  const asked = Array.from({ length: 8 }, () => {
    host.ask('m2', reply)
    host.clock.advance(500)
    return host.happened.find(({ message }) => message?.type === 'sync')?.to
  })
  expect(asked).toEqual([...Array(7), 'm3'])
})

test('a block that is pruned is said to be, and one that is damaged ends the reply', () => {
  const source = sealTwoBlocks()
  source.rows.set(KEYS.chunk(2, 0), 'damaged')
  expect(sync(source)).toMatchObject({ pieces: [{ block: { header: { height: 1 } } }], seal: null, more: false })
  source.rows.set(KEYS.pruned, withChecksum(KEYS.pruned, '1'))
  expect(source.ask('m2', { type: 'sync', height: 1, chunk: 0 }, 'pruned')).toEqual({ type: 'pruned', height: 1 })
})

test.each([
  ['m2-m4', 1],
  ['m2-m6', 2],
])('it is not stranded by %s saying that block %i is pruned', (members, height) => {
  const scene = new Scene()
  scene.give('m2-m6: heartbeat, sealed through 750')
  for (let turn = 0; turn < 40; turn++) scene.give(`until ${501 + 250 * turn}`, `${members}: pruned ${height}`)
  expect(scene.host.events).toEqual([])
})

test('a seal that leaves out a committed attempt stops the replica, and one that drops an undecided one tells watchers', () => {
  const [committed, undecided] = [new Scene(), new Scene()]
  for (const scene of [committed, undecided]) scene.give('let A = alice at 10: put x 1', 'alice: attempt A')
  committed.give('alice: decided A dA votes(m1-m6 dA)')
  expect(() => committed.give('m2-m6: seal genesis through 250')).toThrow('the ledger was sealed without it')
  undecided.give('m2-m6: seal genesis through 250')
  expect(undecided.host.events.map(({ type }) => type)).toEqual(['voted', 'discarded', 'sealed'])
})

test('a transaction whose block is damaged is not said to be absent', () => {
  const source = sealTwoBlocks()
  const { attempt } = makeAttempt({ atMs: 260, nonce: 'C', program: 'put z 3' }).contents
  source.rows.set(KEYS.chunk(2, 0), 'damaged')
  expect(source.ask('alice', { type: 'attempt', attempt }, 'absent')).toBeUndefined()
  expect(source.replica.status().counters.refusals).toBe(0)
})

test('whoever may have the blocks only up to a height is served no later one', () => {
  const source = sealTwoBlocks()
  Replica.inspect(source.replica).downloads.lastHeightFor = () => 1
  const heights = [1, 2, 3].map((height) => sync(source, height)?.pieces.map(({ block }) => block.header.height))
  expect(heights).toEqual([[1], [], undefined])
})
