/** One member of six is killed under load, over and over, and each time its database is harmed in another way. */
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from '@jest/globals'
import { KEYS, Storage } from '@psephos/protocol/rows'
import { ClassicLevel } from 'classic-level'
import { sharedHead, startCluster, until } from '../cluster/index.js'
import { Random } from '../simulator/world/random.js'
import { HARMS } from './harms.js'
import { STORE, withDatabase } from './support.js'

const SEED = Number(process.env.PSEPHOS_SEED ?? 1)
const random = new Random(SEED)
const notes = new Map()
let cluster, victim, store

const codesOf = (node) => node.log.map(({ code, msg }) => code ?? msg)
const keptAside = () => readdirSync(victim.dir).filter((name) => name.startsWith('db.damaged-')).length
const stateOf = (node) => withDatabase(node.dir, (db) => db.iterator({ gte: 's/', lt: 's0' }).all())

async function note() {
  const [key, text] = [`note-${random.between(1, 8)}`, `text-${random.between(1, 1e9)}`]
  const receipt = await store.note({ key, text })
  notes.set(key, text)
  return receipt
}

/** A call is on the fast path only if all six, the victim too, have read the same rows. */
const allSixVote = () => until('all six vote', async () => (await note()).certificate.path === 'fast')

/** It has votes that are yet to be sealed. */
async function killVoting() {
  await allSixVote()
  await victim.kill()
}

beforeAll(async () => {
  cluster = await startCluster({ files: [STORE] })
  victim = cluster.nodes[2]
  store = (await cluster.connect('alice')).contract('store')
  await store.fill({ from: 0, count: 200 })
})
afterAll(() => cluster?.close())

test.each(Object.keys(HARMS))(
  '%s: it is not ready until it has repaired itself, and is lost meanwhile',
  async (harm) => {
    await killVoting()
    // Opening it turns its log into a table, and names that in the manifest.
    if (/^(table|MANIFEST)/.test(harm)) await withDatabase(victim.dir, () => {})
    await HARMS[harm](join(victim.dir, 'db'), random, /^s/)
    const before = keptAside()
    await victim.start()
    const codes = codesOf(victim)
    // The end of a manifest or a log may hold nothing that was fsynced, or nothing that is not also elsewhere.
    if (!codes.includes('DATABASE_DAMAGED') && /^(MANIFEST|log) truncated/.test(harm)) return
    const story = ['DATABASE_DAMAGED', 'LOST_STATE', 'ready']
    expect(codes.filter((code) => story.includes(code))).toEqual(story)
    expect(keptAside()).toBe(before + 1)
  },
)

test('a wrong row with a right checksum and tally is found by comparing with the other members', async () => {
  await sharedHead(cluster.nodes)
  await victim.stop()
  const db = new ClassicLevel(join(victim.dir, 'db'))
  const [key] = await db.keys({ gte: KEYS.state('store/'), limit: 1 }).all()
  let written
  const write = (rows) => (written = db.batch(rows.map(([at, value]) => ({ type: 'put', key: at, value }))))
  const storage = new Storage({ get: (at) => db.getSync(at), write }, () => {})
  storage.set(key, `${storage.get(key)} `)
  storage.commit(() => {})
  await written
  await db.close()
  await victim.launch().printed(/DATABASE_DAMAGED: its state after block[^]*"cleared":"LOST_STATE"/)
})

test('in the end it has the same state and every block, and nobody has seen it vote twice', async () => {
  await allSixVote()
  await sharedHead(cluster.nodes)
  for (const [key, text] of notes) expect(await store.read({ key })).toBe(text)
  const statuses = await Promise.all(cluster.nodes.map((node) => node.status()))
  expect(statuses.map(({ counters }) => counters.equivocations)).toEqual(Array(6).fill(0))
  await cluster.json('audit', 'export', 'victim.jsonl', '--dir', victim.dir)
  expect(await cluster.json('audit', 'verify', 'victim.jsonl')).toMatchObject({ head: statuses[0].head })
  await Promise.all([victim.stop(), cluster.nodes[0].stop()])
  expect(await stateOf(victim)).toEqual(await stateOf(cluster.nodes[0]))
})
