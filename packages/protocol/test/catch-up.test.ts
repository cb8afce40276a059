import { expect, test } from '@jest/globals'
import { decodeEnvelope, encodeEnvelope, hashHex } from '@psephos/core'
import { Replica } from '../src/replica/replica.js'
import { rebuildLedger } from '../src/sealing/rebuild.js'
import { chunkCodec } from '../src/storage/block-rows.js'
import { ifSound } from '../src/storage/checksums.js'
import { KEYS } from '../src/storage/layout.js'
import { genesis, usOf } from '../../core/test/cast.js'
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
