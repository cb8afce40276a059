import { membersNamedBy, type Call } from '@psephos/core'
import { decodeValue } from '@psephos/core/values'
import { SIMULATE } from '@psephos/protocol'
import type { Caller, Wait } from '../connection/caller.js'
import { errorOfOutcome, resultOf } from '../receipts/outcome.js'
import type { Simulation } from './types.js'
import { checkLength } from './values.js'

export async function simulate(caller: Caller, calls: readonly Call[], wait: Wait): Promise<Simulation> {
  checkLength(calls)
  await caller.connect(wait)
  const { outcome, events, rule } = await caller.ask(SIMULATE, calls, wait, { agreement: 'commit' })
  if (outcome.type === 'failed') throw errorOfOutcome(outcome)
  return {
    result: outcome.type === 'returned' ? resultOf(outcome.results) : undefined,
    events: events.map(({ contract, name, data }) => ({ contract, name, data: decodeValue(data) })),
    needsApproval: outcome.type === 'proposed',
    members: rule ? membersNamedBy(rule) : [],
  }
}
