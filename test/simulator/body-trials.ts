import { decodeFrame, encodeFrame, type Message, type Session } from '@psephos/protocol'
import type { Node } from './actors/node.js'
import { Traitor } from './actors/traitor.js'
import type { User } from './actors/user.js'
import { settleAndJudge } from './checks/verdict.js'
import { Violation } from './checks/violation.js'
import type { Cluster } from './cluster.js'

import { paddedCall } from './overload/scenes.js'
import { beginTrial, corrupt, type SmallTrial } from './start.js'
import type { Host } from './world/network.js'

/** Too long to travel inside its attempt. */
const LENGTH = 100_000
const PADDING = /x{16,}/g
const TIMEOUT_MS = 10_000

/** In each, a large call is sent ahead of its attempt, and must commit with few uploads. */
export const BODY_TRIALS: Record<string, SmallTrial> = {
  'a member passes on a forged body': {
    members: 4,
    tell(cluster) {
      const alice = beginTrial(cluster)
      const forge = (message: Message): Message => {
        if (message.type !== 'body') return message
        const intents = message.body.intents.map((one) => ({ ...one, intent: { ...one.intent, calls: [] } }))
        return { ...message, body: { ...message.body, intents } }
      }
      onFirstUpload(cluster, (liar) => {
        corrupt(cluster, liar)
        liar.host.tamper = (frame) => [encodeFrame(decodeFrame(frame).map(forge))]
      })
      demandCommit(cluster, alice, 2)
      settleAndJudge(cluster, 5000)
    },
  },

  'a member keeps a body from one other, and objects to everything': {
    members: 4,
    tell(cluster) {
      const alice = beginTrial(cluster)
      onFirstUpload(cluster, (first) => {
        const [liar, victim] = cluster.random.sample(cluster.nodes.filter((node) => node !== first)) as [Node, Node]
        corrupt(cluster, liar)
        new Traitor(cluster, liar, 'always-abort', false)
        // It is the last to say that it holds the body, which makes it the first that the driver names.
        liar.host.lagUs = 10_000
        const untilUs = cluster.nowUs + 500_000
        withhold(first, (from) => from === victim.host && cluster.nowUs < untilUs)
        withhold(liar, (from) => from === victim.host)
      })
      demandCommit(cluster, alice, 1)
      settleAndJudge(cluster, 5000)
    },
  },

  'a member refuses a body as it starts, and is then needed': {
    members: 4,
    tell(cluster) {
      const [liar, starter] = cluster.random.sample(cluster.nodes) as [Node, Node]
      corrupt(cluster, liar)
      new Traitor(cluster, liar, 'always-abort', false)
      const alice = beginTrial(cluster)
      const wake = keepStarting(cluster, starter)
      cluster.timeline.after(6000, wake)
      demandCommit(cluster, alice, 2)
      settleAndJudge(cluster, 5000)
    },
  },

  'a grant ends while its body is being fetched': {
    members: 4,
    tell(cluster) {
      const alice = beginTrial(cluster)
      const down = cluster.random.pick(cluster.nodes)
      down.crash()
      cluster.run(100)
      onFirstUpload(cluster, (first) => {
        const late = cluster.random.pick(cluster.nodes.filter((node) => node !== first && node !== down))
        const untilUs = cluster.nowUs + 1_000_000
        for (const node of cluster.nodes) withhold(node, (from) => from === late.host && cluster.nowUs < untilUs)
      })
      demandCommit(cluster, alice, 2, { lastsMs: 1000, contracts: null })
      down.start()
      settleAndJudge(cluster, 5000)
    },
  },

  'one of three refuses a body as it starts': {
    members: 3,
    tell(cluster) {
      const alice = beginTrial(cluster)
      const wake = keepStarting(cluster, cluster.random.pick(cluster.nodes))
      demandCommit(cluster, alice, 2)
      wake()
      settleAndJudge(cluster, 5000)
    },
  },
}

function demandCommit(cluster: Cluster, driver: User, uploads: number, session?: Session): void {
  let sent = 0
  cluster.eavesdroppers.push((frame, from) => {
    if (from === driver.host) sent += frame.match(PADDING)?.join('').length ?? 0
  })
  const signer = session && cluster.callers.bob
  const call = driver.transact(paddedCall(LENGTH), { timeoutMs: TIMEOUT_MS, signer, session })
  cluster.demand(2 * TIMEOUT_MS, () => (call.result ? undefined : 'a large call has not ended'))
  const { type } = call.result!
  if (type !== 'committed') throw new Violation('progress', `in a trial, a large call ended as ${type}`)
  const copies = Math.round(sent / LENGTH)
  if (copies > uploads) throw new Violation('progress', `in a trial, a large call was sent ${copies} times`)
}

function onFirstUpload({ eavesdroppers, nodes }: Cluster, act: (receiver: Node) => void): void {
  let hasActed = false
  eavesdroppers.push((frame, _, to) => {
    if (hasActed || !frame.includes('"piece"')) return
    hasActed = true
    act(nodes.find(({ host }) => host === to)!)
  })
}

/** The holder never hears these members ask for a body. */
function withhold(holder: Node, isAsker: (from: Host) => boolean): void {
  holder.host.intercept = (frame, from) => (isAsker(from) ? without('fetchBody', frame) : frame)
}

/** It restarts, and hears no heartbeat to take the time from, until the function that this gives is called. */
function keepStarting(cluster: Cluster, node: Node): () => void {
  node.crash()
  node.host.intercept = (frame) => without('heartbeat', frame)
  node.start()
  cluster.run(100)
  return () => (node.host.intercept = undefined)
}

function without(type: Message['type'], frame: string): string {
  return frame.includes(`"${type}"`) ? encodeFrame(decodeFrame(frame).filter((one) => one.type !== type)) : frame
}
