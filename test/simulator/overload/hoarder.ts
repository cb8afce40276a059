import { hashIntent, keyOf, LIMITS, type Intent, type KeyPair } from '@psephos/core'
import { encodeFrame, Replica, type Link } from '@psephos/protocol'
import { ALL_BODIES_LENGTH, CALLER_BODIES_LENGTH } from '../../../packages/protocol/src/admission/body-store.js'
import { encodeBody, hashBody, type Body } from '../../../packages/protocol/src/wire/body.js'
import { Forger } from '../actors/forger.js'
import { Violation } from '../checks/violation.js'
import { runCall, startCluster } from '../start.js'
import { callOf, ROWS } from '../workload/program.js'

export type Hoard =
  | 'never used'
  | 'of many callers'
  | 'in the name of another'
  | 'under a grant to another driver'
  | 'with a forged driver'
  | 'of a stranger'
  | 'oversized'
  | 'never finished'

const HOARDERS = ['rogue', 'bob', 'carol', 'shared', 'leaver']
const LENGTH = 900_000

/**
 * A client sends one replica bodies that it never stamps, and then an honest one sends its own. Gives how many of the
 * first were ever held.
 * @throws Violation
 */
export function hoard(kind: Hoard): number {
  const { cluster, alice } = startCluster()
  const replica = cluster.nodes[0]!.replica!
  const { store, uploads } = Replica.inspect(replica).heldBodies
  const stranger = cluster.keys.create('stranger')
  const isGenuine = kind === 'never used' || kind === 'of many callers'
  const limit = kind === 'never used' ? CALLER_BODIES_LENGTH : ALL_BODIES_LENGTH

  function bodyOf(key: KeyPair, nonce: number): Body {
    const victim = cluster.callers.alice!
    const isImpostor = kind === 'in the name of another' || kind === 'under a grant to another driver'
    const padding = 'x'.repeat(kind === 'oversized' ? LIMITS.argumentsLength : LENGTH)
    const intent: Intent = {
      caller: keyOf(isImpostor ? victim : key),
      driver: keyOf(key),
      nonce: `${nonce}`,
      idempotency: null,
      earliestUs: cluster.nowUs,
      deadlineUs: cluster.nowUs + LIMITS.deadlineMs * 1000,
      calls: [callOf([['oppose', [padding]]])],
    }
    const grant = {
      type: 'grant',
      driver: keyOf(victim),
      fromUs: cluster.nowUs,
      untilUs: cluster.nowUs + 1e9,
      contracts: null,
    } as const
    const byCaller = kind === 'under a grant to another driver' ? new Forger(cluster, victim).sign(grant, 0) : null
    const intents = [{ intent, byCaller }]
    const statement = { type: 'body', body: hashBody(intents, [hashIntent(cluster.id, intent)]) } as const
    return {
      intents,
      byDriver: new Forger(cluster, kind === 'with a forged driver' ? stranger : key).sign(statement, 0, keyOf(key)),
    }
  }

  let held = 0
  const count = kind === 'of many callers' ? 45 : kind === 'never finished' ? 25 : isGenuine ? 12 : 2
  for (let nonce = 0; nonce < count; nonce++) {
    const hoarder = HOARDERS[kind === 'of many callers' ? nonce % HOARDERS.length : 0]!
    const body = bodyOf(kind === 'of a stranger' ? stranger : cluster.callers[hoarder]!, nonce)
    const name = body.byDriver.statement.body
    const text = encodeBody(body)
    const length = text.length + (kind === 'never finished' ? 1 : 0)
    const link: Link = { remoteKey: undefined, send() {} }
    replica.received(link, encodeFrame([{ type: 'piece', body: name, length, from: 0, text }]))
    cluster.run(100)
    if (store.get(name)) held++
    if (held > 0 && !isGenuine) throw new Violation('forgery', `a body ${kind} is held`)
    if (store.length > limit || uploads.length > ALL_BODIES_LENGTH / 2)
      throw new Violation('progress', `bodies ${kind} take more than their share of memory`)
  }

  // Members take turns, so one of these is uploaded to the same replica.
  for (let turn = 0; turn < cluster.nodes.length; turn++) {
    const { result } = runCall(cluster, alice, [
      ['mix', `${ROWS}a`, 1],
      ['oppose', ['y'.repeat(100_000)]],
    ])
    if (result!.type !== 'committed' || result.receipt.certificate.logged.length > 0)
      throw new Violation('progress', `bodies ${kind} have kept an honest call off the fast path`)
  }
  if (kind === 'never used' || kind === 'never finished') {
    cluster.run(62_000)
    if (store.length + uploads.length > 0) throw new Violation('progress', `bodies ${kind} are held for ever`)
  }
  return held
}
