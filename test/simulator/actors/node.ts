import type { Hex, KeyPair, Member } from '@psephos/core'
import { createQuota, encodeFrame, readServices, Replica, type Executor, type ReadService } from '@psephos/protocol'
import { checkGenuine } from '../checks/forgery.js'
import { Violation } from '../checks/violation.js'
import { memberOf, type Cluster } from '../cluster.js'
import { withJobs } from '../jobs/program.js'
import { createExecutor } from '../workload/executor.js'
import { Drive } from '../world/disk.js'
import { Host } from '../world/network.js'

/** A machine that runs the real replica. */
export class Node {
  readonly host: Host
  readonly member: Member
  readonly drive: Drive
  replica: Replica | undefined
  isByzantine = false
  /** The members of other shards that it keeps links to. */
  dialled: ReadonlySet<Hex> = new Set()
  /** Its next start is told that the disk was restored or wiped. */
  markedLost = false
  /** Its next start cannot tell whether the disk is its own latest. */
  isDiskUnknown = false
  /** Runs before each start, as a host checks its database. */
  beforeStart: (() => void) | undefined
  onDamage = (detail: string): void => {
    throw new Violation('damage', `${this.host.name} takes its sound disk for damaged: ${detail}`)
  }

  constructor(
    private readonly cluster: Cluster,
    name: string,
    readonly key: KeyPair,
    hostName = cluster.qualified(name),
  ) {
    this.member = memberOf(name, key)
    this.host = new Host(hostName, this.member.key)
    this.drive = new Drive(cluster.timeline, cluster.jitter, (stored, value) => {
      if (this.isByzantine) return
      checkGenuine(hostName, 'stored', value)
      cluster.chain.stored(hostName, stored, value)
    })
  }

  start(): void {
    if (this.replica) return
    this.beforeStart?.()
    const { cluster, host } = this
    const { network, genesis, genesisState, trace } = cluster
    const process = network.boot(host)
    const quota = createQuota(cluster.options.quotas ?? {})
    const executor = withJobs(createExecutor(this.member.name, cluster.nodeKeys, process, cluster.jitter))
    const replica = new Replica({
      genesis,
      genesisState,
      key: this.key,
      disk: this.drive.open(process),
      clock: process,
      log: {
        info: (fields, message) => trace?.note(host.name, `${message} ${JSON.stringify(fields)}`),
        warn: (fields, message) => {
          if ('code' in fields && !this.isByzantine) cluster.reach(`warning ${fields.code}`)
          trace?.note(host.name, message)
        },
      },
      executor,
      services: this.#services(executor),
      lostState: this.markedLost,
      isLatestDisk: !this.isDiskUnknown,
      onDamage: (detail) => this.onDamage(detail),
      onShards: (shards) => {
        this.dialled = new Set(shards.flatMap(({ members }) => members.map(({ key }) => key)))
        network.redial(host)
      },
      capacity: cluster.options.capacity ?? {},
      quota: (...request) => (cluster.options.quotas ? quota?.(...request) : undefined),
      verify: cluster.keys.verify,
    })
    this.replica = replica
    trace?.note(host.name, 'starts')
    replica.watch((event) => {
      if (this.isDiskUnknown && event.type === 'sealed') this.isDiskUnknown = !replica.status().ready
      if (event.type === 'decided' && !this.isByzantine) {
        const { votes, logged, foreign } = event.record.certificate!
        for (const signed of [logged[0] ?? votes[0], foreign?.word[0], foreign?.votes[0]])
          checkGenuine(host.name, 'decided by', signed?.signature.value ?? '')
      }
      // A sole member can seal a vote that no frame ever carried. Its block then lets the vote out.
      if (event.type === 'block' && event.block.seal.length === 1)
        for (const { certificate } of event.transactions)
          cluster.witness.hear(host.key!, encodeFrame([{ type: 'decided', certificate }]))
      if (event.type !== 'voted' || this.isByzantine) return
      const { id: attempt, cast, executed } = event.record
      if (cast!.vote.type === 'commit' && executed)
        cluster.history.commitVotes.push({
          voter: host.name,
          attempt,
          reads: executed.effects.flatMap(({ reads }) => reads),
        })
    })
    if (trace) {
      replica.watch((event) => {
        if (event.type === 'sealed') trace.note(host.name, `sealed through ${event.throughUs}`)
        if (event.type !== 'block') return
        const attempts = event.transactions.map(({ certificate }) => certificate.attempt)
        trace.note(host.name, `block ${event.block.header.height}: ${attempts.join(' ')}`)
      })
    }
    replica.start(() => {
      this.markedLost = false
      network.listen(host, replica)
    })
  }

  crash(): void {
    if (!this.replica) return
    this.countPaths()
    this.replica = undefined
    this.dialled = new Set()
    this.cluster.network.kill(this.host)
    const lostWrites = this.drive.cutPower()
    this.cluster.reach('crash')
    this.cluster.reach('crash that lost a write', lostWrites)
    this.cluster.trace?.note(this.host.name, `crashes, losing ${lostWrites} writes`)
  }

  countPaths(): void {
    if (!this.replica || this.isByzantine) return
    const { counters } = this.replica.status()
    for (const [counter, path] of PATHS) this.cluster.reach(path, counters[counter])
  }

  /** The real read services. They use promises, which the timeline must know of to let them settle. */
  #services(executor: Executor): Record<string, ReadService> {
    const { genesis, genesisState: state, timeline } = this.cluster
    const counted =
      (service: ReadService): ReadService =>
      (request, reply) => {
        timeline.promises++
        service(request, (answer) => {
          timeline.promises--
          reply(answer)
        })
      }
    const services = readServices({ genesis, state, executor })
    return Object.fromEntries(Object.entries(services).map(([topic, service]) => [topic, counted(service)]))
  }
}

const PATHS = [
  ['fastCommits', 'fast commit'],
  ['slowCommits', 'slow commit'],
  ['fastAborts', 'fast abort'],
  ['slowAborts', 'slow abort'],
  ['holds', 'hold'],
  ['conditionalVotes', 'conditional vote'],
  ['withdrawn', 'conditional vote withdrawn'],
  ['assured', 'conditional vote assured'],
  ['recoveries', 'recovery'],
  ['fallbacks', 'fallback'],
  ['dropped', 'drop'],
  ['effectsFetched', 'effects fetched'],
  ['blocksFetched', 'catch-up'],
  ['floodFramesDropped', 'flood dropped'],
  ['spanningCommits', 'spanning commit'],
  ['spanningAborts', 'spanning abort'],
] as const
