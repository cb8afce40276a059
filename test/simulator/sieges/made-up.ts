import { attemptIdOf, hashIntent, keyOf } from '@psephos/core'
import { decodeFrame, encodeFrame, type Message } from '@psephos/protocol'
import { Forger } from '../actors/forger.js'
import type { Node } from '../actors/node.js'
import type { Cluster } from '../cluster.js'
import { someCommittee } from '../inspect.js'
import { callOf } from '../workload/program.js'

/**
 * A member asks each replica to finish attempts by a key that is not enrolled. One abort vote and its own justify an
 * abort, which it then has every replica log.
 */
export function makeUpAttempts(cluster: Cluster, liar: Node): () => void {
  const own = new Forger(cluster, liar.key)
  const stranger = new Forger(cluster, cluster.keys.create('stranger'))
  const send = (node: Node, messages: Message[]) => cluster.network.send(liar.host, node.host, encodeFrame(messages))
  const unanswered = new Set<string>()
  let [nonce, sealedUs] = [0, 0]

  cluster.eavesdroppers.push((frame, _, to) => {
    if (to !== liar.host || !frame.includes('"unauthorized"')) return
    const logs = decodeFrame(frame).flatMap((message): Message[] => {
      if (message.type !== 'vote' || !unanswered.delete(message.vote.statement.attempt)) return []
      const { statement, signature } = message.vote
      const votes = [message.vote, own.sign(statement, signature.epoch)]
      return [{ type: 'log', attempt: statement.attempt, digest: null, strict: false, votes, byDriver: null }]
    })
    if (logs.length > 0) cluster.timeline.after(3, () => cluster.correctNodes.forEach((node) => send(node, logs)))
  })

  function finish(): Message {
    const { epoch } = someCommittee(cluster)!
    // Old enough that anyone may log its decision.
    const timeUs = cluster.nowUs - (cluster.genesis.timing.takeoverMs + 10) * 1000
    const key = keyOf(stranger.key)
    const times = { earliestUs: 0, deadlineUs: timeUs }
    const intent = { caller: key, driver: key, nonce: `${nonce++}`, idempotency: null, ...times, calls: [callOf([])] }
    const attempt = attemptIdOf(hashIntent(cluster.id, intent), epoch, timeUs)
    unanswered.add(attempt)
    const byDriver = stranger.sign({ type: 'attempt', attempt }, 0)
    return { type: 'finish', attempt, contents: { intents: [{ intent, byCaller: null }], epoch, timeUs, byDriver } }
  }
  const count = cluster.options.capacity!.unsealedAttempts! / 2
  return () => {
    // Each seal frees what it had filled.
    const before = sealedUs
    if ((sealedUs = liar.replica!.status().sealedUs) === before) return
    for (const node of cluster.correctNodes) send(node, Array.from({ length: count }, finish))
  }
}
