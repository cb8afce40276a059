import assert from 'node:assert/strict'
import { randomBytes } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Profile, PsephosError } from 'psephos'
import type bursts from '../contracts/bursts.js'
import type shelf from '../contracts/shelf.js'
import { labelled, type Bench, type ClusterRow, type Figures } from '../harness/bench.js'
import { LOOPBACK } from '../harness/cluster.js'
import { inSpans, type Step } from '../harness/load.js'
import { sdk } from '../harness/product.js'
import { Uplink } from '../harness/uplink.js'
import { startClients } from '../workloads/clients.js'
import { governedTransfers } from '../workloads/transfers.js'
import { peakMb } from './memory.js'

const SATURATING = 4096
const TIMING = { warmMs: 2000, measureMs: 8000 }
/** The codes which say that a call was not sent. */
const REFUSALS = ['UNAVAILABLE', 'RATE_LIMITED']
const RETRY_MS = 1000

const UPLINK_BITS_PER_SECOND = 2_000_000
/** With the rest of the arguments, just within their limit of 1 Mi characters. */
const LARGE_CHARACTERS = 2 ** 20 - 100
const UPLINK_TIMEOUT_MS = 60_000

async function tenfoldLoad(bench: Bench): Promise<Figures> {
  const { transfer } = await bench.use(governedTransfers)
  let refused = 0
  const insist: Step = (lane) =>
    transfer(lane).catch(async (error: PsephosError) => {
      if (!REFUSALS.includes(error.code)) throw error
      refused++
      await sleep(RETRY_MS)
      return insist(lane)
    })
  async function under(label: string, outstanding: number): Promise<Figures> {
    const loop = bench.closedLoop(bench.scaled(outstanding), insist, TIMING)
    const client = {
      get residentMb() {
        return process.memoryUsage.rss() / 2 ** 20
      },
    }
    const [replicaMb, clientMb] = await Promise.all([peakMb(bench.cluster.replicas, loop), peakMb([client], loop)])
    const figures = { ...(await loop), replicaMb, clientMb }
    return labelled(label, figures, 'perSecond', 'p99Ms', 'dropped', 'replicaMb', 'clientMb')
  }
  await bench.warm(transfer)
  const figures = { ...(await under('peak', SATURATING)), ...(await under('tenfold', 10 * SATURATING)) }
  return { ...figures, refused, keptPercent: (100 * figures.tenfoldPerSecond!) / figures.peakPerSecond! }
}

let unusedKey = 0

/** New processes each start their calls at once, with the default timeout. A call that does not commit is a figure. */
async function burst(bench: Bench, processes: number, calls: number, keys: number): Promise<Figures> {
  const { cluster } = bench
  await bench.warm((await bench.use(governedTransfers)).transfer)
  const first = unusedKey
  unusedKey += keys
  const clients = await startClients(cluster, processes, 1)
  const each = await Promise.all(clients.map((client) => client.ask('burst', calls, first, keys)))
  await Promise.all(clients.map((client) => client.close()))

  const all = each.flat()
  const countOf = (ends: typeof all, ...outcomes: string[]): number =>
    ends.filter(({ outcome }) => outcomes.includes(outcome)).length
  const lastMs = (ends: typeof all): number => Math.max(...ends.map(({ atMs }) => atMs))
  const counts = {
    committed: countOf(all, 'committed'),
    refused: countOf(all, ...REFUSALS),
    dropped: countOf(all, 'DROPPED'),
    unknown: countOf(all, 'OUTCOME_UNKNOWN'),
  }
  const outcomes = [...new Set(all.map(({ outcome }) => outcome))].join(', ')
  assert.equal(counts.committed + counts.refused + counts.dropped + counts.unknown, all.length, outcomes)

  await cluster.settle()
  const { sum } = cluster.auditor.contract<typeof bursts>('bursts')
  const sums: number[] = []
  await inSpans(keys, async ({ from, count }) => sums.push(await sum({ from: first + from, count })))
  const beyond = sums.reduce((total, part) => total + part, -counts.committed)
  assert.ok(beyond >= 0 && beyond <= counts.unknown, "a burst's rows differ from the receipts")

  const figures: Figures = { calls: all.length, ...counts, lastMs: lastMs(all) }
  if (processes === 1) return figures
  // If every call commits, the shares end equal. Whether one process waited for the others shows halfway.
  const halfwayMs = all.map(({ atMs }) => atMs).sort((a, b) => a - b)[all.length >> 1]!
  const halfwayOf = (ends: typeof all): number =>
    ends.filter(({ outcome, atMs }) => outcome === 'committed' && atMs <= halfwayMs).length
  each.forEach((ends, at) => {
    figures[`process${at + 1}Committed`] = countOf(ends, 'committed')
    figures[`process${at + 1}HalfwayPercent`] = (100 * halfwayOf(ends)) / Math.max(halfwayOf(all), 1)
    figures[`process${at + 1}LastMs`] = lastMs(ends)
  })
  return figures
}

async function through(uplink: Uplink, profile: Profile): Promise<Profile> {
  const members = profile.members.map(async (member) => {
    const port = await uplink.relay(Number(member.addresses[0]!.split('/').at(-1)))
    return { ...member, addresses: [`/ip4/127.0.0.1/tcp/${port}`] }
  })
  return { ...profile, members: await Promise.all(members) }
}

async function slowUplink(bench: Bench): Promise<Figures> {
  const { profile, users } = bench.cluster.founded
  const uplink = new Uplink(UPLINK_BITS_PER_SECOND)
  const timeoutMs = Math.max(bench.scaled(UPLINK_TIMEOUT_MS), UPLINK_TIMEOUT_MS / 10)
  const ledger = await sdk.connect({ profile: await through(uplink, profile), signer: users[0]!, timeoutMs })
  const characters = Math.min(bench.scaled(LARGE_CHARACTERS), LARGE_CHARACTERS)
  const text = randomBytes(characters).toString('base64').slice(0, characters)
  const [startMs, before] = [performance.now(), uplink.sentBytes]
  const { put } = ledger.contract<typeof shelf>('shelf')
  const committed = await put({ key: 7, text }).then(
    () => 1,
    (error: PsephosError) =>
      [...REFUSALS, 'DROPPED', 'OUTCOME_UNKNOWN'].includes(error.code) ? 0 : Promise.reject(error),
  )
  const figures = {
    committed,
    tookMs: performance.now() - startMs,
    copiesSent: (uplink.sentBytes - before) / characters,
  }
  await ledger.close()
  uplink.close()
  assert.ok(!committed || figures.copiesSent > 0.75, 'the call went round the slow uplink')
  return figures
}

export const OVERLOAD_ROWS: ClusterRow[] = [
  {
    name: 'burst',
    about: '4,500 calls that one process starts at once, each on a key of its own',
    network: LOOPBACK,
    measure: (bench) => burst(bench, 1, bench.scaled(4500), bench.scaled(4500)),
  },
  {
    name: 'hot-burst',
    about: 'three processes that each start 1,000 calls at once, on the same four keys',
    network: LOOPBACK,
    measure: (bench) => burst(bench, 3, bench.scaled(1000), 4),
  },
  {
    name: 'slow-uplink',
    about: "a call of 1 MiB, when all of the client's links share 2 Mbit/s",
    network: LOOPBACK,
    measure: slowUplink,
  },
  {
    name: 'tenfold-load',
    about: 'transfers, 40,960 outstanding against 4,096, with the most memory held',
    network: LOOPBACK,
    measure: tenfoldLoad,
  },
]
