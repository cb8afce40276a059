import { encode, idOf, membersCodec, type Hex, type Signed, type Statement } from '@psephos/core'
import type { MessageOf } from '@psephos/protocol'
import { Counterfeiter } from '../actors/counterfeiter.js'
import { FORGED_ANSWER, forgedAnswerTo, LyingGateway } from '../actors/lying-gateway.js'
import type { Cluster } from '../cluster.js'
import { someCommittee } from '../inspect.js'
import { inquire } from '../workload/inquiries.js'
import { HONEST_ROW, ROWS } from '../workload/program.js'

/** How many moves a client lives for. A new one knows only the genesis hash. */
const LIFE = 4
const LIES = ['none', 'replays', 'holds welcomes', 'holds hellos'] as const

/** Bob, behind a relay. In each move he reads and writes, and every few he starts afresh. */
function behindRelay(cluster: Cluster, onNewLife?: (life: number) => void) {
  const bob = cluster.addUser('bob')
  const relay = new LyingGateway(cluster, bob.host)
  let turn = 0
  bob.start()
  const move = () => {
    if (++turn % LIFE === 0) {
      bob.crash()
      onNewLife?.(turn / LIFE)
      bob.start()
    }
    bob.query([['get', HONEST_ROW]], { timeoutMs: 2000 })
    inquire(cluster, bob, 'changes', 900)
    bob.transact([['put', `${ROWS}bob`, turn]], { timeoutMs: 900 })
  }
  return { bob, relay, move }
}

/** It shows old signed times, or makes one half of a round trip slow, to a client whose own clock is no help. */
export function lieAboutTime(cluster: Cluster): () => void {
  const { random, timeline, freshness } = cluster
  const firstTimes = new Map<Hex, MessageOf<'welcome'>['time']>()
  let lie: (typeof LIES)[number] = 'none'
  const { bob, relay, move } = behindRelay(cluster, (life) => {
    lie = LIES[life % LIES.length]!
    bob.host.wall.skewUs = random.pick([1, -1]) * random.pick([200_000, 600e6])
  })

  relay.rewrite((message, { key }) => {
    if (message.type !== 'welcome') return message
    if (!firstTimes.get(key!)) firstTimes.set(key!, message.time)
    if (lie === 'replays') return { ...message, time: firstTimes.get(key!)! }
    if (lie !== 'holds welcomes') return message
    timeline.after(600, () => relay.hand(key!, [message]), bob.host.process)
    return []
  })
  relay.watch((message) => {
    if (message.type === 'attempt') freshness.checkAttempt('bob', cluster.nowUs, message.attempt.timeUs)
  })
  relay.delay(({ type }) => (lie === 'holds hellos' && type === 'hello' ? 1200 : 0))
  return move
}

/** All but two members leave. A relay gets their keys, one too few for a quorum, and hides that they ever left. */
export function useRetiredKeys(cluster: Cluster): () => void {
  const { genesis, users, random } = cluster
  const counterfeiter = new Counterfeiter(cluster)
  const retired = random.sample(genesis.members)
  const staying = retired.splice(0, 2)
  users[0]!.transact([['members', encode(membersCodec, staying)]], { timeoutMs: 5000 })

  const { relay, move } = behindRelay(cluster)
  const byRetired = <S extends Statement>(statement: S): Signed<S['type']>[] =>
    retired.map(({ key }) => counterfeiter.signAs(statement, key, 0))
  let movesSinceChange = 0
  relay.rewrite((message) => (message.type === 'welcome' ? { ...message, changes: [] } : message))
  relay.watch((message) => {
    if (movesSinceChange < 2) return
    if (message.type === 'hello') {
      for (const time of byRetired({ type: 'time', challenge: message.challenge, timeUs: cluster.nowUs }))
        relay.hand(time.signature.signer, [{ type: 'welcome', genesis, changes: [], time }])
    } else if (message.type === 'ask') {
      for (const byMember of byRetired(forgedAnswerTo(message)))
        relay.hand(byMember.signature.signer, [{ type: 'answer', answer: FORGED_ANSWER, byMember }])
    } else if (message.type === 'attempt') {
      const attempt = idOf(message.attempt)
      const votes = byRetired({ type: 'abort', attempt, reason: 'policy', detail: '', path: '' })
      relay.hand(retired[0]!.key, [{ type: 'decided', certificate: { attempt, digest: null, votes, logged: [] } }])
    }
  })
  return () => {
    movesSinceChange += Math.min(someCommittee(cluster)!.epoch, 1)
    move()
  }
}
