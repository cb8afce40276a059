import { LIMITS } from '../limits.js'
import type { StatementOf } from '../signing/statement.js'
import { isBuiltIn, LEDGER } from '../values/manifest.js'
import { decodeValue } from '../values/text.js'
import type { Call, Intent } from './intent.js'

/** A user's word that, for a while, a driver speaks for it (docs/protocol.md, "Grants"). */
export type Grant = StatementOf<'grant'>

/** What the SDK looks up by itself. Each gives every caller the same, or tells only of the caller. */
const LOOK_UPS = new Set([
  `${LEDGER}.whoami`,
  `${LEDGER}.contracts`,
  `${LEDGER}.manifest`,
  '_identity.user',
  '_shards.list',
])
const TABLE_READS = new Set(['get', 'rows', 'scan', 'holds'])

export function isGrantInForce({ fromUs, untilUs }: Grant, timeUs: number): boolean {
  return fromUs <= timeUs && timeUs <= untilUs && untilUs - fromUs <= LIMITS.grantMs * 1000
}

/** No list has a built-in contract, whatever it says. */
export function isListed(contracts: readonly string[], name: unknown): boolean {
  return contracts.includes(name as string) && !isBuiltIn(name as string)
}

/** Whether a transaction of these calls can do without the user's own signature. */
export function mayGrant(contracts: Grant['contracts'], calls: readonly Call[]): boolean {
  return calls.every((call) => {
    if (!isBuiltIn(call.contract)) return contracts?.includes(call.contract) ?? true
    return call.contract === LEDGER && call.method === 'commit' && (!contracts || areTablesListed(contracts, call))
  })
}

/** Whether a grant with this list covers the query. */
export function isQueryListed(contracts: readonly string[], call: Call): boolean {
  const { contract, method } = call
  if (contract === LEDGER && TABLE_READS.has(method)) return areTablesListed(contracts, call)
  return isListed(contracts, contract) || LOOK_UPS.has(`${contract}.${method}`)
}

export function isGranted(grant: Grant, { driver, calls }: Intent, timeUs: number): boolean {
  return grant.driver === driver && isGrantInForce(grant, timeUs) && mayGrant(grant.contracts, calls)
}

/** For a step of an interactive transaction. The arguments are read as the executor reads them. */
function areTablesListed(contracts: readonly string[], { method, args }: Call): boolean {
  try {
    const given = decodeValue(args) as Record<string, { contract?: unknown }[]>
    const { reads = [], ranges = [], writes = [] } = given
    // Or whether it commits would tell the driver of rows that only an overseer may read.
    if (method === 'commit' && (given.ordinary as unknown) !== true) return false
    const tables = method === 'commit' || method === 'holds' ? [...reads, ...ranges, ...writes] : [given]
    return tables.every(({ contract }) => isListed(contracts, contract))
  } catch {
    return false
  }
}
