import { placeInTurn, shiftAt, WAITING_JOBS } from '@psephos/protocol/jobs'
import type { Node } from '../actors/node.js'
import { Traitor } from '../actors/traitor.js'
import { settleAndJudge } from '../checks/verdict.js'
import { Violation } from '../checks/violation.js'
import type { Cluster } from '../cluster.js'
import { ROWS, type Step } from '../workload/program.js'
import { cheatOnJobs, Driver, runJobs } from './actors.js'
import { checkJobs } from './check.js'
import { orderCall, type Plan } from './program.js'

const ON_TIME_MS = 2000
/** Members that have all restarted vote again within this. */
const RESTART_MS = 1500
const QUOTA = 4
const TROUBLES = ['cheat', 'down', 'restarts', 'silent', 'quota', 'always-abort', 'wrong-digest', 'crash'] as const

/** Contracts' jobs fall due while the member whose turn is first is down or lies, or all restart. */
export function tellJobs(cluster: Cluster): void {
  const { random, timeline, nodes } = cluster
  const trouble = TROUBLES[Math.floor(cluster.options.seed / 100) % TROUBLES.length]!
  const first = firstInTurn(cluster)
  const cheats = trouble === 'cheat' || trouble === 'quota'
  const lies = trouble === 'silent' || trouble === 'always-abort' || trouble === 'wrong-digest'
  if (cheats || lies) {
    cluster.distrust(first)
    first.isByzantine = true
  }
  if (lies) new Traitor(cluster, first, trouble, false)
  if (trouble === 'quota') cluster.options.quotas = { alice: { transactionsPerSecond: QUOTA } }
  cluster.reach(`jobs: ${trouble}`)
  cluster.start()
  for (const node of nodes) if (!node.isByzantine) runJobs(cluster, node)
  const [alice, bob] = ['alice', 'bob'].map((name) => new Driver(cluster, name, cluster.callers[name]!))
  for (const driver of [alice!, bob!]) driver.start()
  cluster.run(1200)

  const startMs = Math.floor(cluster.nowUs / 1000)
  const plans = Array.from({ length: random.between(6, 10) }, (_, at) => planOf(cluster, `j${at}`, startMs))
  const flood = Array.from({ length: 4 * QUOTA }, (_, at) => ({ name: `flood${at}`, at: startMs + 300, steps: [] }))
  if (trouble === 'quota') alice!.transact(orderCall({ schedule: flood }))
  let unscheduled = 2
  for (const schedule of [plans.slice(0, 3), plans.slice(3)])
    bob!.transact(orderCall({ schedule }), ({ type }) => type === 'committed' && unscheduled--)
  // Each races with the job that it cancels.
  for (const { name, at } of random.sample(plans, 2))
    timeline.after(Math.max(0, at - startMs + random.between(-40, 40)), () =>
      bob!.transact(orderCall({ cancel: [name] })),
    )
  if (cheats) cheatOnJobs(cluster, first, plans)

  const strikeMs = random.between(300, 900)
  const struck = trouble === 'restarts' ? nodes : trouble === 'down' || trouble === 'crash' ? [first] : []
  const downMs = trouble === 'down' ? 3500 : random.between(5, 600)
  timeline.after(strikeMs, () => struck.forEach((node) => node.crash()))
  timeline.after(strikeMs + downMs, () => struck.forEach((node) => node.start()))
  cluster.run(strikeMs + (struck.length > 0 ? downMs : 0) + 700)
  for (let waitedMs = 0; waitedMs < 8000 && hasWaitingJobs(cluster); waitedMs += 100) cluster.run(100)
  if (unscheduled > 0) throw new Violation('progress', 'the jobs were not scheduled')
  settleAndJudge(cluster, 6000)

  const liveMs = trouble === 'restarts' ? startMs + strikeMs + downMs + RESTART_MS : 0
  checkJobs(cluster, ({ name }, dueMs) => (name.startsWith('flood') ? Infinity : Math.max(dueMs, liveMs) + ON_TIME_MS))
  if (trouble === 'quota') checkQuota(cluster, flood[0]!.at, flood.length)
}

function firstInTurn({ nodes, nowUs }: Cluster): Node {
  const peers = nodes.map(({ member }) => ({ key: member.key, connected: true }))
  return nodes.find(({ member }) => placeInTurn(shiftAt(nowUs / 1000), member.key, peers) === 0)!
}

function planOf({ random, genesis }: Cluster, name: string, startMs: number): Plan {
  const update: Step = ['mix', `${ROWS}${random.pick(['timed', name])}`, 1]
  const everyone = genesis.members.map((member) => member.name)
  // Of fewer than six, one that objects and one that is faulty leave no commit quorum, and prove no rejection.
  const few = everyone.slice(0, everyone.length < 6 ? 0 : 1)
  const extras: Step[][] = [[], [], [], [['fail']], [['oppose', everyone]], [['oppose', few]]]
  const next = random.chance(0.3) ? { name: `${name}+`, afterMs: random.between(0, 200), steps: [update] } : undefined
  return {
    name,
    at: startMs + random.pick([-50, 400, random.between(0, 1000)]),
    steps: [update, ...random.pick(extras)],
    next,
  }
}

function hasWaitingJobs({ correctNodes }: Cluster): boolean {
  return correctNodes.some(({ drive }) => [...drive.rows.keys()].some((key) => key.includes(`s/${WAITING_JOBS}`)))
}

/** A second's worth may come at once. */
function checkQuota({ chain }: Cluster, dueMs: number, count: number): void {
  const tookMs = chain.headers.at(-1)!.throughUs / 1000 - dueMs
  if (tookMs < ((count - QUOTA) / QUOTA) * 1000)
    throw new Violation('jobs', `${count} jobs ran in ${tookMs} ms, under a quota of ${QUOTA} a second`)
}
