import { hashHex, mayReadEvent } from '@psephos/core'
import { Inadmissible } from '../execution/executor.js'
import type { Service } from './reading.js'
import type { SIMULATE } from '../wire/topics.js'

/** An attempt's execution and nothing more: no marks, no writes, and no member's opinion. */
export const simulate: Service<typeof SIMULATE> = async (reading, calls) => {
  const { ledger, caller, key, timeUs } = reading
  if (calls.length === 0) throw new Inadmissible('invalid', 'expected one or more calls')
  // Or a caller could choose any time for the contract to see.
  if (timeUs <= ledger.archive.sealed.throughUs) throw reading.behind()
  await ledger.until(timeUs)
  await reading.takeTurn()
  const id = hashHex(`simulation ${key} ${timeUs}`)
  const request = {
    id,
    caller: key,
    calls,
    timeMs: Math.floor(timeUs / 1000),
    committee: ledger.committee,
    network: ledger.network,
  }
  const { outcome, events, rule } = await ledger.runAt(timeUs, (state) =>
    ledger.executor.execute(request, caller, state),
  )
  return { outcome, rule, events: events.filter((event) => mayReadEvent(caller, event)) }
}
