import {
  callCodec,
  decodeValue,
  encode,
  hashHex,
  isInAudience,
  isOverseer,
  LEDGER,
  mayReadRow,
  own,
  type Call,
  type Outcome,
} from '@psephos/core'
import { Inadmissible } from '../execution/executor.js'
import { momentAt, withWrites, type Moment } from './moment.js'
import { PastState } from './past-state.js'
import type { Reading, Service } from './reading.js'
import type { AS_OF, SNAPSHOT } from '../wire/topics.js'

async function queryAt(
  reading: Reading,
  call: Call,
  height: number,
  writes: Moment['writes'] = new Map(),
): Promise<Outcome> {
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
  const reader = withWrites(state, writes)
  return state.run(() => ledger.executor.query(request, caller, reader)).finally(requireWhole)
}

/** A table that the caller may read whole needs no trial on the present, which would double the cost of a long scan. */
function readsOnlyWhatIsOpenTo(reading: Reading, { contract, method, args }: Call): boolean {
  if (contract !== LEDGER || (method !== 'scan' && method !== 'rows')) return false
  try {
    const named = decodeValue(args) as { contract: string; table: string }
    const isNamed = typeof named.contract === 'string' && typeof named.table === 'string'
    return isNamed && mayReadRow(reading.caller, reading.tableOf(named.contract, named.table))
  } catch {
    return false
  }
}

/** The code and state of the past judge the reader too. This keeps out one whom only the present would refuse. */
async function requireAllowedNow(reading: Reading, call: Call): Promise<void> {
  const { caller, ledger } = reading
  if (isOverseer(caller) || readsOnlyWhatIsOpenTo(reading, call)) return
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

export const asOf: Service<typeof AS_OF> = async (reading, { timeUs, call }) => {
  const { archive, clock } = reading.ledger
  if (!(await reading.queue.until(clock, () => archive.sealed.throughUs >= timeUs))) throw reading.behind()
  await reading.takeTurn()
  await requireAllowedNow(reading, call)
  const { height, writes } = await momentAt(reading, timeUs)
  return queryAt(reading, call, height, writes)
}
