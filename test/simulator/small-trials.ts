import { attemptIdOf, hashHex } from '@psephos/core'
import { decodeFrame, encodeFrame, type Message } from '@psephos/protocol'
import { hashList } from '../../packages/protocol/src/sealing/reports.js'
import { Forger } from './actors/forger.js'
import type { Node } from './actors/node.js'
import { Traitor } from './actors/traitor.js'
import { settleAndJudge } from './checks/verdict.js'
import { Violation } from './checks/violation.js'
import type { Cluster } from './cluster.js'
import { recordsOf } from './inspect.js'
import { runCall } from './start.js'
import { ROWS, type Step } from './workload/program.js'

const UPDATE: Step = ['mix', `${ROWS}wanted`, 1]
const MADE_UP_NAMES = 2000

/** Trials for four members. */
export const SMALL_TRIALS: Record<string, (cluster: Cluster) => void> = {
  'one member objects to everything, and another is slow'(cluster) {
    const [liar, slow] = cluster.random.sample(cluster.nodes) as [Node, Node]
    corrupt(cluster, liar)
    new Traitor(cluster, liar, 'always-abort', false)
    const alice = begin(cluster)
    slow.host.lagUs = 200_000
    for (let round = 0; round < 3; round++) {
      const { result } = runCall(cluster, alice, [UPDATE], 3000)
      if (result!.type !== 'committed') throw new Violation('progress', `in a trial, a call ended as ${result!.type}`)
    }
    settleAndJudge(cluster, 5000)
  },

  'one member objects, and another is down'(cluster) {
    const [objector, down] = cluster.random.sample(cluster.nodes) as [Node, Node]
    const alice = begin(cluster)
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

  'one member reports attempts that never were, and another is slow'(cluster) {
    const [liar, slow] = cluster.random.sample(cluster.nodes) as [Node, Node]
    corrupt(cluster, liar)
    const madeUp = inventReports(cluster, liar)
    const alice = begin(cluster)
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
}

function corrupt(cluster: Cluster, node: Node): void {
  cluster.distrust(node)
  node.isByzantine = true
}

function begin(cluster: Cluster) {
  cluster.start()
  const alice = cluster.addUser('alice')
  alice.start()
  cluster.run(1500)
  return alice
}

/** It reports a long list for each window that it has anything in. Gives all that it has made up. */
function inventReports(cluster: Cluster, liar: Node): Set<string> {
  const forger = new Forger(cluster, liar.key)
  const lists = new Map<number, string[]>()
  const madeUp = new Set<string>()
  const listOf = (windowUs: number): string[] => {
    const attempts =
      lists.get(windowUs) ??
      Array.from({ length: MADE_UP_NAMES }, (_, at) => attemptIdOf(hashHex(''), 0, windowUs - 1 - at))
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
