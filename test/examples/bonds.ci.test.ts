/** The tests run in order, on the example's own network. BONDS_SCALE=20 makes the kills last 20 times as long. */
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'
import { afterAll, beforeAll, expect, test } from '@jest/globals'
import { findRunningNode } from '@psephos/node'
import { buy } from '../../examples/bonds/buy.js'
import { ClusterNode, root, Running, sharedHead, until } from '../cluster/index.js'
import { failure, withDatabase } from '../operations/support.js'
import { Random } from '../simulator/world/random.js'
import { PATIENCE_MS, useExample } from './example.js'

const ROUNDS = Math.ceil(4 * Number(process.env.BONDS_SCALE ?? 1))
const TRADES_PER_CLIENT = 8
const random = new Random(Number(process.env.BONDS_SEED ?? 1))

const ALICE = 'alice@member-1'
/** Bob's trades have `main` as their home, and Carol's have `bonds`. */
const BOB = { name: 'bob', id: 'bob@member-2', home: 'main' }
const CAROL = { name: 'carol', id: 'carol@member-3', home: 'bonds' }
const BUYERS = [BOB, CAROL]
const BOND = { isin: 'XS-DEALT-IN', coupon: 'COUPON-7-AND-3-8', units: 7_306_419_528_310_477n }
const RESTRICTED = { ...BOND, isin: 'XS-RESTRICTED' }

const TAP = { NODE_OPTIONS: `--import=${pathToFileURL(join(root, 'test/cluster/tap.js'))}` }
const example = useExample('bonds', TAP)
const shards = { main: [], bonds: [] }
/** The processes that this file has started for each node. Their logs are not in its folder. */
const restarts = new Map()
/** Every trade that is offered, by reference. */
const trades = new Map()
let alice

beforeAll(async () => {
  for (const [shard, parent, count] of [
    ['main', '.', 4],
    ['bonds', 'shards/bonds', 3],
  ]) {
    for (let n = 1; n <= count; n++) {
      const dir = join(example.dir, parent, `member-${n}`)
      const { pid } = await findRunningNode(dir)
      shards[shard].push(new ClusterNode({ member: `member-${n}`, shard, dir, pid }))
    }
  }
  alice = await example.connect('alice')
  for (const bond of [BOND, RESTRICTED]) await alice.shard('bonds').contract('bonds').issue(bond)
})
afterAll(() => Promise.all([...restarts.keys()].map((node) => node.kill())))

/** A trade's reference and units are its own, and too long to turn up by chance. */
async function offer(buyer, kinds: string[], isin = BOND.isin) {
  const made = kinds.map((kind) => {
    const terms = { isin, units: 86_420_975_310n + BigInt(trades.size), price: BigInt(random.between(1, 20)) }
    const reference = `REF-${kind}-${trades.size}-END`
    trades.set(reference, { ...terms, reference, kind, buyer })
    return { ...terms, reference }
  })
  const dealers = alice.shard('bonds')
  await dealers.batch(made.map((terms) => dealers.contract('bonds').offer.prepare({ ...terms, buyer: buyer.id })))
  return made.map((terms) => ({ ...terms, seller: ALICE }))
}

/** It is killed by the last of `answers` frames about its trades. */
function startBuyer({ name, home }, trades, answers: number, lanes = 1) {
  const plan = { profile: example.profile, key: example.keyPath(name), home, trades, lanes, answers }
  const text = JSON.stringify(plan, (_, value) => (typeof value === 'bigint' ? `${value}` : value))
  const buyer = new Running([text], { script: join(root, 'test/examples/bond-buyer.js') })
  const ended = until('the client has ended', () => buyer.child.stdout.closed, 4 * PATIENCE_MS).then(async () => {
    const how = await buyer.exited
    if (how !== 'SIGKILL' && how !== 0) throw new Error(`a client failed: ${buyer.stderr}`)
    const lines = buyer.stdout.match(/.+/g)?.map((line) => JSON.parse(line)) ?? []
    return { isKilled: how === 'SIGKILL', told: lines.filter(({ reference }) => reference) }
  })
  return { isTrading: Promise.race([buyer.printed(/isTrading/).catch(() => {}), ended]), ended }
}

async function restart(node) {
  await node.kill()
  await sleep(random.between(0, 500))
  const running = node.launch({ env: TAP })
  restarts.set(node, [...(restarts.get(node) ?? []), running])
  await running.printed(/"msg":"ready"/)
}

const bothSeal = () => Promise.all(Object.values(shards).map(sharedHead))

test('the example moves cash and bonds together, or not at all', () => {
  const { stdout } = example.running
  expect(stdout).toMatch(/bonds: .*differs in: amount.*\n.*Bob has 1000000 in cash and 0 units/s)
  const settled = 'Alice has 1098500 in cash and 4900 units. Bob has 901500 in cash and 100 units.'
  expect(stdout).toContain(`same transaction.\n   ${settled}`)
  expect(stdout).toMatch(new RegExp(`main: .*INSUFFICIENT_FUNDS.*\n   ${settled}`))
  expect(stdout).toMatch(/the transaction is committed\.\n.*not enrolled/)
})

test.each(BUYERS)('with $home as home, trades settle, fail, are rejected and are abandoned', async (buyer) => {
  const ledger = (await example.connect(buyer.name)).shard(buyer.home)
  const [settled, failed, unpaid, abandoned] = await offer(buyer, ['settled', 'failed', 'unpaid', 'abandoned'])
  const [rejected] = await offer(buyer, ['rejected'], RESTRICTED.isin)
  const settings = JSON.stringify({ restricted: [RESTRICTED.isin] })
  await example.psephos('settings', 'set', 'dealing', settings, '--dir', shards.bonds[0].dir)

  await buy(ledger, settled)
  // Its failure quotes the offer.
  expect(await failure(buy(ledger, { ...failed, units: 1n }))).toMatchObject({ data: { units: failed.units } })
  expect(await failure(buy(ledger, unpaid, 10n ** 7n))).toMatchObject({ code: 'CONTRACT_FAILED' })
  expect((await failure(buy(ledger, rejected))).message).toContain(`${RESTRICTED.isin} is on the restricted list`)
  // Of five votes, one must be a dealer's. The client dies before it has any decision logged.
  expect(await startBuyer(buyer, [abandoned], 5).ended).toEqual({ isKilled: true, told: [] })
  await bothSeal()
})

test(
  'with clients and a node of each shard killed at random, a trade is in both chains or neither',
  async () => {
    const endings = []
    for (let round = 0; round < ROUNDS; round++) {
      const offered = []
      for (const buyer of BUYERS) offered.push(await offer(buyer, Array(TRADES_PER_CLIENT).fill('killed')))
      // A trade takes some 15 answers, and more if it conflicts.
      const clients = BUYERS.map((buyer, at) =>
        startBuyer(buyer, offered[at], random.between(1, 12 * TRADES_PER_CLIENT), random.between(1, 3)),
      )
      const victims = Object.values(shards).map((nodes) => ({ node: random.pick(nodes), ms: random.between(0, 150) }))
      await Promise.race(clients.map(({ isTrading }) => isTrading))
      await Promise.all(victims.map(({ node, ms }) => sleep(ms).then(() => restart(node))))
      endings.push(...(await Promise.all(clients.map(({ ended }) => ended))))
    }
    await bothSeal()
    // An export ends with its last block, so each shard needs one that is later than every trade.
    await alice.contract('cash').pay({ to: ALICE, amount: 1n })
    await offer(BOB, ['last'])
    await bothSeal()

    const files = Object.keys(shards).map((shard) => join(example.dir, `${shard}.jsonl`))
    const [payments, deliveries] = await Promise.all(
      Object.values(shards).map(async (nodes, at) => {
        await example.psephos('audit', 'export', files[at], '--dir', random.pick(nodes).dir)
        const lines = readFileSync(files[at], 'utf8').match(/.+/g)
        const spanning = lines
          .map((line) => JSON.parse(line))
          .filter((line) => line.type === 'transaction' && line.shards)
        return new Map(spanning.map(({ id, calls }) => [id, calls[0].args]))
      }),
    )
    expect([...deliveries.keys()]).toEqual([...payments.keys()])
    for (const [id, { price }] of deliveries) expect(payments.get(id).amount).toBe(price)

    const idOf = new Map([...deliveries].map(([id, { reference }]) => [reference, id]))
    expect(idOf.size).toBe(deliveries.size)
    const told = endings.flatMap(({ told }) => told).filter(({ code }) => code !== 'OUTCOME_UNKNOWN')
    expect(told.filter(({ reference, id, code }) => idOf.get(reference) !== (code ? undefined : id))).toEqual([])
    expect(told.filter(({ code }) => code && !/UNAVAILABLE|DROPPED/.test(code))).toEqual([])
    expect(endings.some(({ isKilled }) => isKilled)).toBe(true)

    const sum = (rows) => rows.reduce((total, value) => total + value, 0n)
    const auditor = await example.connect('auditor')
    const rowsOf = async (shard, text) => (await auditor.shard(shard).sql(text)).rows
    const balances = await rowsOf('main', 'select key, value from cash.balances')
    expect(sum(balances.map(({ value }) => value))).toBe(3_000_000n)
    let units = await alice.shard('bonds').contract('bonds').held({ isin: BOND.isin })
    for (const buyer of BUYERS) {
      const bought = [...deliveries.values()].filter(({ reference }) => (trades.get(reference)?.buyer ?? BOB) === buyer)
      const ledger = await example.connect(buyer.name)
      expect(await ledger.contract('cash').balance()).toBe(1_000_000n - sum(bought.map(({ price }) => BigInt(price))))
      const held = await ledger.shard('bonds').contract('bonds').held({ isin: BOND.isin })
      expect(held).toBe(sum(bought.filter(({ isin }) => isin === BOND.isin).map(({ units }) => BigInt(units))))
      units += held
    }
    const open = await rowsOf('bonds', `select units from bonds.offers where isin = '${BOND.isin}'`)
    expect(units + sum(open.map(({ units }) => units))).toBe(BOND.units)

    const [main, bonds, both] = await Promise.all(
      [[files[0]], [files[1]], files].map((some) => example.psephos('audit', 'verify', ...some)),
    )
    for (const alone of [main, bonds]) expect(alone).toMatchObject({ verified: true, spanning: payments.size })
    expect(both).toMatchObject({ verified: true, unchecked: 0 })
    const killed = { clients: endings.filter(({ isKilled }) => isKilled).length, nodes: 2 * ROUNDS }
    if (process.env.BONDS_SCALE) console.log({ killed, told: told.length, settled: payments.size })
  },
  (1 + ROUNDS) * PATIENCE_MS,
)

/** All that a node has, once it is stopped. Opening the database compresses its files, so they are read first. */
async function holdingsOf(node) {
  await node.stop()
  const paths = readdirSync(node.dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())
  const files = paths.map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'latin1')).join('\n')
  const printed = restarts.get(node)?.map(({ stdout, stderr }) => stdout + stderr) ?? []
  return {
    files,
    rows: (await withDatabase(node.dir, (db) => db.iterator().all())).join('\n'),
    log: [readFileSync(join(node.dir, 'node.log'), 'utf8'), ...printed].join('\n'),
    frames: readFileSync(`${node.dir}.frames`, 'utf8'),
  }
}

test('a member outside the bond shard has none of its terms, and the same search finds them inside', async () => {
  const ofTrades = (kinds: RegExp) =>
    [...trades.values()].flatMap(({ kind, reference, units }) => (kinds.test(kind) ? [reference, `${units}`] : []))
  const ofBonds = [BOND.isin, BOND.coupon, RESTRICTED.isin, 'XS2031000017', '4.25% until 2031', 'TRADE-1']
  const ofCode = ['TERMS_DIFFER', 'is on the restricted list']
  const terms = [...ofBonds, ...ofCode, ...ofTrades(/./)]
  const found = (text: string, sought = terms) => sought.filter((term) => text.includes(term))

  const [outsider, insider] = [await holdingsOf(shards.main[3]), await holdingsOf(shards.bonds[0])]
  for (const [place, text] of Object.entries(outsider)) expect({ [place]: found(text) }).toEqual({ [place]: [] })

  expect(found(insider.rows)).toEqual(terms)
  expect(found(insider.files)).not.toEqual([])
  expect(found(insider.log)).toEqual(expect.arrayContaining(ofTrades(/rejected/).filter((term) => /^REF/.test(term))))
  // An abandoned trade need not have reached every node.
  const frames = shards.bonds.map(({ dir }) => readFileSync(`${dir}.frames`, 'utf8')).join()
  const settleCalls = frames.match(/"bonds","settle".{0,300}/g).join()
  const attempted = ofTrades(/settled|failed|unpaid|rejected|abandoned/).filter((term) => /^REF/.test(term))
  expect(found(settleCalls, attempted)).toEqual(attempted)

  // The outsider was there all along: it has the payments, and as home it is shown whose votes a trade needs.
  const { genesisHash } = alice.shard('bonds')
  for (const place of ['rows', 'frames']) expect(outsider[place]).toContain(`\\"genesisHash\\":\\"${genesisHash}`)
  const hasRuleOf = ({ frames }, member) => frames.replaceAll('\\', '').includes(`[["${member}",1],["member-1",1]]`)
  expect([hasRuleOf(insider, 'member-2'), hasRuleOf(insider, 'member-3')]).toEqual([true, true])
  expect([hasRuleOf(outsider, 'member-2'), hasRuleOf(outsider, 'member-3')]).toEqual([true, false])
})
