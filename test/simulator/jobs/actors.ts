import { encodeValue, LEDGER, type Call, type KeyPair } from '@psephos/core'
import { Client, type Replica, type TransactResult } from '@psephos/protocol'
import { JobRunner, REFUSE_JOB, RUN_JOB, watchBuiltInWrites, type JobSending } from '@psephos/protocol/jobs'
import type { Node } from '../actors/node.js'
import type { Cluster } from '../cluster.js'
import { Host } from '../world/network.js'
import { jobIdOf, type Plan } from './program.js'

const TIMEOUT_MS = 5000

/** The real client, for calls that are not the workload's steps. */
export class Driver {
  readonly host: Host
  #client: Client | undefined

  constructor(
    private readonly cluster: Cluster,
    name: string,
    private readonly signer: KeyPair,
  ) {
    this.host = new Host(name)
    cluster.attach(this.host)
  }

  start(): void {
    const { network, jitter, keys, id } = this.cluster
    const clock = network.boot(this.host)
    const random = (length: number) => jitter.bytes(length)
    this.#client = new Client({ network: id, key: this.signer, clock, random, verify: keys.verify })
    network.listen(this.host, this.#client)
  }

  transact(call: Call, done: (result: TransactResult) => void = () => {}): void {
    if (!this.#client!.isReady) return void this.host.process!.after(10, () => this.transact(call, done))
    this.#client!.transact({ signer: this.signer, calls: [call], timeoutMs: TIMEOUT_MS }, done)
  }
}

function ledgerCall(method: string, args: object): Call {
  return { contract: LEDGER, method, args: encodeValue(args) }
}

function sendingOf(result: TransactResult): JobSending {
  if (result.type === 'committed' || result.type === 'rate-limited') return result
  if (result.type !== 'rejected') return { type: 'failed' }
  return { type: 'rejected', reasons: Object.fromEntries(result.reasons.map(({ member, reason }) => [member, reason])) }
}

/** Gives each life of a node the real runner, and a driver, which end with it. */
export function runJobs(cluster: Cluster, node: Node): void {
  const driver = new Driver(cluster, `${node.host.name}-driver`, node.key)
  let served: Replica | undefined
  const look = (): void => {
    cluster.timeline.after(5, look)
    const replica = node.host.listener && node.replica
    if (replica === served) return
    cluster.network.kill(driver.host)
    if (!(served = replica)) return
    driver.start()
    const runner = new JobRunner({
      replica,
      clock: node.host.process!,
      prepare() {},
      send: (method, args, done) => driver.transact(ledgerCall(method, args), (result) => done(sendingOf(result))),
    })
    watchBuiltInWrites(replica, (key) => runner.notice(key))
  }
  look()
}

/**
 * A member that runs no job in its turn. It tries each one early, twice in a bundle, and again once it has ended or been
 * cancelled, and says again and again that members have voted it down. So does a user, who has no say.
 */
export function cheatOnJobs(cluster: Cluster, node: Node, plans: readonly Plan[]): void {
  const { timeline, random } = cluster
  const [member, user] = [new Driver(cluster, 'cheat', node.key), new Driver(cluster, 'rogue', cluster.callers.rogue!)]
  for (const driver of [member, user]) driver.start()
  for (const { name, at } of random.sample(plans, 4)) {
    const id = jobIdOf(name)
    const [run, refusal] = [ledgerCall(RUN_JOB, { id }), ledgerCall(REFUSE_JOB, { id, reason: 'a lie' })]
    const act = (offsetMs: number, driver: Driver, ...calls: Call[]): void =>
      timeline.at(timeline.nowUs + (at + offsetMs) * 1000 - cluster.nowUs, () => {
        for (const call of calls) driver.transact(call)
      })
    act(-random.between(5, 300), member, run, run, run, run)
    act(0, user, run)
    if (random.chance(0.5)) act(2, member, refusal, refusal)
    else act(random.between(2, 30), member, run, run)
    act(random.between(600, 900), member, run)
  }
  cluster.reach('jobs with a cheat')
}
