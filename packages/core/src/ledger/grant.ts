import { LIMITS } from '../limits.js'
import type { StatementOf } from '../signing/statement.js'
import { LEDGER } from '../values/manifest.js'
import type { Call, Intent } from './intent.js'

/** A user's word that, for a while, a driver speaks for it (docs/protocol.md, "Grants"). */
export type Grant = StatementOf<'grant'>

export function isGrantInForce({ fromUs, untilUs }: Grant, timeUs: number): boolean {
  return fromUs <= timeUs && timeUs <= untilUs && untilUs - fromUs <= LIMITS.grantMs * 1000
}

/** Whether a transaction of these calls can do without the user's own signature. */
export function mayGrant(contracts: Grant['contracts'], calls: readonly Call[]): boolean {
  return calls.every(({ contract, method, args }) => {
    // The built-in contracts' names, and no others, start with an underscore.
    if (!contract.startsWith('_')) return contracts?.includes(contract) ?? true
    if (contract !== LEDGER || method !== 'commit') return false
    return !contracts || contractsOfTables(args).every((name) => contracts.includes(name as string))
  })
}

export function isGranted(grant: Grant, { driver, calls }: Intent, timeUs: number): boolean {
  return grant.driver === driver && isGrantInForce(grant, timeUs) && mayGrant(grant.contracts, calls)
}

/** Those whose tables an interactive transaction read or writes. Arguments of another shape name what no list has. */
function contractsOfTables(args: string): unknown[] {
  try {
    const { reads = [], ranges = [], writes } = JSON.parse(args) as Record<string, { contract: unknown }[]>
    return [...reads, ...ranges, ...writes!].map(({ contract }) => contract)
  } catch {
    return [undefined]
  }
}
