import { hashIntent, LIMITS, Verifier, type Bundle, type Call, type Grant } from '@psephos/core'
import type { Cluster } from '../cluster.js'
import { amountOf, stepsOf } from '../workload/program.js'
import type { Entry } from './chain.js'
import { Violation } from './violation.js'

const DAY_US = 24 * 3600e6

/** Its caller asked for it, of this driver and at this time. The rules are worked out here afresh, from docs/protocol.md. */
export function checkAuthority(cluster: Cluster, { attempt, intent, byCaller, index, certificate }: Entry): void {
  const { timeUs, byDriver } = attempt
  const fail = (why: string): never => {
    throw new Violation('authority', `intent ${index} of ${certificate.attempt} committed, but ${why}`)
  }
  if (intent.driver !== byDriver.signature.signer) fail('under another driver')
  if (timeUs < intent.earliestUs || timeUs > intent.deadlineUs) fail('outside its times')
  if (!byCaller) return void (intent.caller === intent.driver || fail('its caller signed nothing'))
  if (!new Verifier(cluster.id, cluster.keys.verify).isSignedBy(byCaller, intent.caller))
    fail('its caller did not sign')
  const { statement } = byCaller
  if (statement.type === 'intent') {
    if (statement.id !== hashIntent(cluster.id, intent)) fail('its caller signed another')
    return cluster.reach('commit signed by its caller')
  }
  const { driver, fromUs, untilUs } = statement
  if (driver !== intent.driver) fail("its grant is another driver's")
  if (timeUs < fromUs || timeUs > untilUs || untilUs - fromUs > DAY_US) fail('its grant is not in force')
  if (!intent.calls.every((call) => covers(statement, call))) fail('its grant does not cover its calls')
  cluster.reach('commit under a grant')
}

/** Honest callers in the simulator make no interactive transactions, so no built-in contract is ever covered. */
function covers({ contracts }: Grant, { contract }: Call): boolean {
  return !contract.startsWith('_') && (contracts === null || contracts.includes(contract))
}

/** Whoever passes an attempt on can spoil a signature or grant in it, so such an attempt must get no vote at all. */
export function checkRefusals({ witness, history }: Cluster): void {
  for (const { attempt, votes } of witness.attempts.values()) {
    if (votes.size > 0 && history.unauthorized.has(attempt))
      throw new Violation('authority', `${attempt} holds a call that nobody authorized, and got a vote`)
  }
}

export function checkCaps(cluster: Cluster, { attempt: { intents }, effects, certificate }: Bundle): void {
  if (intents.length === 1) return
  cluster.reach('bundle committed')
  if (new Set(effects.map(({ caller }) => caller)).size > 1) cluster.reach('bundle of several callers')
  if (new Set(effects.map(({ outcome }) => outcome.type)).size > 1) cluster.reach('bundle of mixed outcomes')
  if (effects.some(({ rule }) => rule)) cluster.reach('bundle with a rule')
  const beforeLast = intents.slice(0, -1).flatMap(({ intent }) => stepsOf(intent.calls))
  if (
    amountOf('burn', beforeLast) >= LIMITS.bundleFuel ||
    amountOf('announce', beforeLast) >= LIMITS.bundleEffectsLength
  )
    throw new Violation('caps', `${certificate.attempt} took an intent after it was full`)
}
