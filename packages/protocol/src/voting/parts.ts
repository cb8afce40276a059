/** What is particular to executing one part of a spanning transaction (docs/protocol.md, "Shards"). */
import { encode, hashHex, LIMITS, mayGrant, outcomeCodec, type Hex, type Intent, type Outcome } from '@psephos/core'
import type { LinkedCall, StateReader } from '../execution/executor.js'
import { shardsIn } from '../execution/shards.js'
import type { Objection } from './votes.js'

const PARKED = {
  type: 'failed',
  kind: 'forbidden',
  reason: 'NEEDS_APPROVAL',
  message: 'a policy wants people to approve this call, and a transaction across shards cannot wait for that',
  data: 'null',
} as const

/** The disclosed calls of the other parts, or why this shard can have no part in it. */
export function linkedCallsOf(id: Hex, { parts, calls, caller }: Intent, state: StateReader): LinkedCall[] | Objection {
  if (!mayGrant(null, calls))
    return { reason: 'invalid', detail: "a built-in contract's method cannot be part of a transaction across shards" }
  const { name: own, links } = shardsIn(state)
  const linked: LinkedCall[] = []
  for (const [at, part] of parts!.entries()) {
    if (part.type === 'own') continue
    const link = links.find(({ network }) => network === part.shard)
    if (!link?.isLinked) return { reason: 'unlinked', detail: `${own} is not linked to ${link?.name ?? part.shard}` }
    if (at === 0 && !link.mayBeHome)
      return { reason: 'unlinked', detail: `${own} does not let ${link.name} be the home of its transactions` }
    if (part.type === 'hidden') continue
    part.calls.forEach((call, index) =>
      linked.push({ ...call, id: hashHex(`linked-call ${id} ${at} ${index}`), shard: link.name, caller }),
    )
  }
  return linked
}

/** For a part that did not return. It has as much of the outcome as a vote can hold. */
export function objectionTo(outcome: Exclude<Outcome, { type: 'returned' }>): Objection {
  const whole = outcome.type === 'failed' ? outcome : PARKED
  const bare = { ...whole, data: 'null' }
  const short = { ...bare, reason: bare.reason.slice(0, 100), message: bare.message.slice(0, 200) }
  const details = [whole, bare, short].map((one) => encode(outcomeCodec, one))
  return { reason: 'failed', detail: details.find(({ length }) => length <= LIMITS.reasonLength) }
}
