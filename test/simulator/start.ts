import { DEFAULT_TIMING } from '@psephos/core'
import type { Node } from './actors/node.js'
import type { User } from './actors/user.js'
import type { TransactionRecord } from './checks/history.js'
import { Cluster, type ClusterOptions } from './cluster.js'
import type { Step } from './workload/program.js'

export interface StartOptions extends Partial<ClusterOptions> {
  /** Enrolled callers, each of whom gets a client. */
  users?: readonly string[]
  /** Runs before any node starts. */
  prepare?: (cluster: Cluster) => void
}

/** Six members under the default timing, all voting, and a client for each user by its name. */
export function startCluster({ users = ['alice'], prepare, ...options }: StartOptions = {}) {
  const cluster = new Cluster({ seed: 1, members: 6, timing: DEFAULT_TIMING, ...options })
  prepare?.(cluster)
  cluster.start()
  const byName = Object.fromEntries(users.map((name) => [name, cluster.addUser(name)]))
  for (const user of cluster.users) user.start()
  cluster.run(600)
  return { ...byName, cluster } as Record<'alice' | 'bob' | 'carol', User> & { cluster: Cluster }
}

/** Runs until the call has ended, however it ends. */
export function runCall(cluster: Cluster, user: User, steps: readonly Step[], withinMs = 5000): TransactionRecord {
  const call = user.transact(steps, { timeoutMs: 10_000 })
  cluster.demand(withinMs, () => (call.result ? undefined : 'the transaction has not ended'))
  return call
}

/** A script on a calm network of so many members, with the default f. */
export interface SmallTrial {
  members: number
  tell(cluster: Cluster): Promise<void> | void
}

/** Starts a trial's network, and gives its one client once all are voting. */
export function beginTrial(cluster: Cluster, name = 'alice'): User {
  cluster.start()
  const user = cluster.addUser(name)
  user.start()
  cluster.run(1500)
  return user
}

export function corrupt(cluster: Cluster, node: Node): void {
  cluster.distrust(node)
  node.isByzantine = true
}
