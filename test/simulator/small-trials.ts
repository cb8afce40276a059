import { attemptIdOf, hashHex, keyOf } from '@psephos/core'
import { decodeFrame, encodeFrame, type Message } from '@psephos/protocol'
import { hashList } from '../../packages/protocol/src/sealing/reports.js'
import { Forger } from './actors/forger.js'
import type { Node } from './actors/node.js'
import { Traitor } from './actors/traitor.js'
import type { User } from './actors/user.js'
import { BODY_TRIALS } from './body-trials.js'
import { settleAndJudge } from './checks/verdict.js'
import { Violation } from './checks/violation.js'
import type { Cluster } from './cluster.js'
import { HOUR_US } from './clocks/stage.js'
import { recordsOf } from './inspect.js'
import { beginTrial, corrupt, runCall, type SmallTrial } from './start.js'
import { inquire } from './workload/inquiries.js'
import { ROWS, USERS, type Step } from './workload/program.js'
import type { Host } from './world/network.js'

const UPDATE: Step = ['mix', `${ROWS}wanted`, 1]
const MADE_UP_NAMES = 2000

export const SMALL_TRIALS: Record<string, SmallTrial> = {
  'one member objects to everything, and another is slow': {
    members: 4,
    tell(cluster) {
      const [liar, slow] = cluster.random.sample(cluster.nodes) as [Node, Node]
      corrupt(cluster, liar)
      new Traitor(cluster, liar, 'always-abort', false)
      const alice = beginTrial(cluster)
      slow.host.lagUs = 200_000
      for (let round = 0; round < 3; round++) demandCommit(cluster, alice, [UPDATE])
      settleAndJudge(cluster, 5000)
    },
  },

  'one member objects, and another is down': {
    members: 4,
    tell(cluster) {
      const [objector, down] = cluster.random.sample(cluster.nodes) as [Node, Node]
      const alice = beginTrial(cluster)
      down.crash()
      const call = alice.transact([UPDATE, ['oppose', [objector.member.name]]], { timeoutMs: 1000 })
      cluster.run(3000)
      const { reasons = [], silent = [] } = (call.result?.type === 'dropped' && call.result.impasse) || {}
      if (call.result?.type === 'unknown') throw new Violation('progress', 'in a trial, an attempt was never decided')
      if (`${reasons.map(({ member }) => member)} ${silent}` !== `${objector.member.name} ${down.member.name}`)
        throw new Violation(
          'alone',
          `in a trial, a caller was told ${call.result?.type}, and not who objected or was silent`,
        )
      down.start()
      settleAndJudge(cluster, 5000)
    },
  },

  'one member reports attempts that never were, and another is slow': {
    members: 4,
    tell(cluster) {
      const [liar, slow] = cluster.random.sample(cluster.nodes) as [Node, Node]
      corrupt(cluster, liar)
      const madeUp = inventReports(cluster, liar)
      const alice = beginTrial(cluster)
      // One that is a moment late costs nothing. One that is long in coming costs a few rounds' worth.
      for (const [lagMs, most] of [
        [30, 0],
        [400, MADE_UP_NAMES / 2],
      ] as const) {
        slow.host.lagUs = lagMs * 1000
        alice.transact([UPDATE], { timeoutMs: 5000 })
        for (let ms = 0; ms < 2000; ms += 10) {
          cluster.run(10)
          for (const node of cluster.correctNodes) {
            const { length } = recordsOf(node).filter(({ id }) => madeUp.has(id))
            if (length > most)
              throw new Violation('progress', `in a trial, ${node.host.name} holds ${length} made-up attempts`)
          }
        }
      }
      settleAndJudge(cluster, 5000)
    },
  },

  'one of three has its disk and its clock put back, and hears only a peer that was away': {
    members: 3,
    tell(cluster) {
      const { network } = cluster
      const [restored, away, witness] = cluster.random.sample(cluster.nodes) as [Node, Node, Node]
      const alice = beginTrial(cluster)
      const backup = new Map(restored.drive.rows)
      cluster.run(5000)
      const cutOff = (node: Node) => (from: Host, to: Host) => from === node.host || to === node.host
      network.partition(cutOff(away))
      cluster.run(500)
      demandCommit(cluster, alice, [UPDATE])
      const committedUs = cluster.nowUs

      // Only the witness now knows of that commit, and the other two are a quorum.
      network.partition(cutOff(witness))
      restored.crash()
      cluster.ailing.add(restored.member.key)
      restored.drive.rows = backup
      restored.markedLost = true
      restored.host.wall.skewUs = -HOUR_US
      restored.start()
      cluster.run(20)
      // It takes its time before it can catch up.
      network.partition((from, to) => cutOff(witness)(from, to) || from === restored.host)
      cluster.run(4000)
      network.partition(cutOff(witness))
      cluster.run(10_000)
      if (away.replica!.status().sealedUs > committedUs)
        throw new Violation('acknowledged', 'in a trial, two members sealed past a commit that neither knew of')
      network.heal()
      settleAndJudge(cluster, 10_000)
    },
  },

  'one of three has yet to hear that a reader is enrolled': {
    members: 3,
    async tell(cluster) {
      const alice = beginTrial(cluster)
      const row = USERS + keyOf(cluster.callers.leaver!)
      demandCommit(cluster, alice, [['delete', row]])
      cluster.run(1000)
      const { host } = cluster.random.pick(cluster.nodes)
      const reader = cluster.addUser('leaver')
      reader.start()
      cluster.run(100)
      cluster.network.partition((from, to) => to === host && from !== reader.host)
      demandCommit(cluster, alice, [['put', row, 1]])
      cluster.run(1000)
      const reads = Array.from({ length: 12 }, () => inquire(cluster, reader, 'history', 2000)!)
      await cluster.playUntil(() => reads.every(({ hasEnded }) => hasEnded))
      if (reads.some(({ answer }) => answer === undefined))
        throw new Violation('service', "in a trial, one member's error ended a read that the others would answer")
      cluster.network.heal()
      settleAndJudge(cluster, 5000)
    },
  },

  ...BODY_TRIALS,
}

function demandCommit(cluster: Cluster, user: User, steps: readonly Step[]): void {
  const { type } = runCall(cluster, user, steps, 3000).result!
  if (type !== 'committed') throw new Violation('progress', `in a trial, a call ended as ${type}`)
}

function manyNamesIn(windowUs: number): string[] {
  return Array.from({ length: MADE_UP_NAMES }, (_, at) => attemptIdOf(hashHex(''), 0, windowUs - 1 - at))
}

/** It reports a list of its own for each window that it has anything in. Gives all that it has made up. */
export function inventReports(cluster: Cluster, liar: Node, namesIn = manyNamesIn): Set<string> {
  const forger = new Forger(cluster, liar.key)
  const lists = new Map<number, string[]>()
  const madeUp = new Set<string>()
  const listOf = (windowUs: number): string[] => {
    const attempts = lists.get(windowUs) ?? namesIn(windowUs)
    for (const id of attempts) madeUp.add(id)
    lists.set(windowUs, attempts)
    return attempts
  }
  const rewrite = (message: Message): Message[] => {
    if (message.type !== 'heartbeat' || !message.report) return [message]
    const named = message.report.statement.windows.map(([windowUs]) => [windowUs, listOf(windowUs)] as const)
    const windows = named.map(([windowUs, attempts]) => [windowUs, hashList(attempts)] as const)
    const report = forger.alter(message.report, { windows })
    return [{ ...message, report }, ...named.map(([, attempts]) => ({ type: 'list', attempts }) as const)]
  }
  liar.host.tamper = (frame) => [encodeFrame(decodeFrame(frame).flatMap(rewrite))]
  return madeUp
}
