import {
  callCodec,
  encode,
  hashHex,
  isInAudience,
  isOverseer,
  LEDGER,
  own,
  type Call,
  type Outcome,
} from '@psephos/core'
import { Inadmissible } from '../execution/executor.js'
import { PastState } from './past-state.js'
import type { Reading, Service } from './reading.js'
import type { SNAPSHOT } from '../wire/topics.js'

async function queryAt(reading: Reading, call: Call, height: number): Promise<Outcome> {
  const { ledger, genesis, key, caller } = reading
  // The state after the last pruned block is still whole.
  const requireWhole = (): void => (height < ledger.archive.prunedHeight ? reading.requireKept(height) : undefined)
  requireWhole()
  const header = height === 0 ? undefined : (ledger.archive.header(height) ?? reading.block(height)).header
  const epoch = header ? header.epoch + (header.nextMembers ? 1 : 0) : 0
  const request = {
    id: hashHex(`snapshot ${key} ${height} ${encode(callCodec, call)}`),
    caller: key,
    calls: [call],
    timeMs: header ? header.throughUs / 1000 : genesis.timeMs,
    committee: ledger.archive.epochs.committeeOf(epoch)!,
  }
  const state = new PastState(ledger, height)
  return state.run(() => ledger.executor.query(request, caller, state)).finally(requireWhole)
}

/** The code and state of the past judge the reader too. This keeps out one whom only the present would refuse. */
async function requireAllowedNow(reading: Reading, call: Call): Promise<void> {
  const { caller, ledger } = reading
  if (isOverseer(caller)) return
  const allow = call.contract === LEDGER ? 'custom' : own(reading.manifestOf(call.contract).queries, call.method)?.allow
  if (allow === 'custom') await queryAt(reading, call, ledger.archive.sealed.height)
  else if (!allow || !isInAudience(caller, allow)) {
    throw new Inadmissible('unauthorized', `${caller.id} may not call ${call.contract}.${call.method}`)
  }
}

export const snapshot: Service<typeof SNAPSHOT> = async (reading, { height, call }) => {
  await reading.takeTurn(height)
  await requireAllowedNow(reading, call)
  return queryAt(reading, call, height)
}
