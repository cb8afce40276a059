/** What is left to do for the upgrades of a contract's tables. It has a row of its own, which no call reads. */
import { decodeKey, decodeValue, encodeKey, encodeValue, isOverseer, KEY_MAX, stateKeyOf } from '@psephos/core'
import type { StateReader } from '@psephos/protocol'
import type { CallScope } from '../calls/scope.js'
import { REGISTRY } from '../code/programs.js'
import { RUNTIME_LIMITS } from '../limits.js'

/** The state keys of the contracts that have such work start with this. */
export const UPGRADES = `${REGISTRY}/upgrades/`
/** The state keys of the approved proposals start with this, and end with the id. */
export const READY = stateKeyOf('_proposals', 'ready', '')

/** One walk over a table's rows, or over the entries of an index that is no longer used. */
export interface Pass {
  readonly stage: 'checking' | 'rewriting' | 'clearing'
  readonly table: string
  readonly prefix: string
  /** The encoded key to go on from. */
  readonly from: string
  readonly rows: number
  /** As many as were checked. */
  readonly total?: number
  /** How many to read at once, while long rows keep that low. */
  readonly pageRows?: number
  /** It has reached the last row. What is left is to say so in the record, which must be done quickly. */
  readonly isAtEnd?: boolean
}

export interface UpgradeWork {
  /** In the order in which they are made. So a table is rewritten before its next upgrade checks it. */
  readonly passes: readonly Pass[]
  /** The approved proposal whose upgrade is being prepared. */
  readonly proposal?: string
  /** By table, the rows that have passed. */
  readonly checked?: Readonly<Record<string, number>>
  /** Why the proposal cannot be enacted. */
  readonly problem?: string
}

type Reader = Pick<StateReader, 'get'>

export function workOf(state: Reader, contract: string): UpgradeWork {
  return workAt(state, UPGRADES + encodeKey(contract))
}

export function workAt(state: Reader, key: string): UpgradeWork {
  return decodeValue(state.get(key) ?? '{"passes":[]}') as UpgradeWork
}

export function saveWork({ state }: CallScope, contract: string, work: UpgradeWork): void {
  const key = UPGRADES + encodeKey(contract)
  if (work.passes.length === 0 && !work.proposal) state.delete(key)
  else state.put(key, encodeValue(work))
}

export function isChecking({ passes }: UpgradeWork): boolean {
  return passes.some(({ stage }) => stage === 'checking')
}

/** Its proposal has ended, and was not enacted. */
export function isAbandoned(state: Reader, { proposal }: UpgradeWork): boolean {
  return proposal !== undefined && state.get(READY + proposal) === undefined
}

export function hasStepsLeft(state: Reader, work: UpgradeWork): boolean {
  return work.passes.length > 0 || isAbandoned(state, work)
}

/** The size of a table is for those who may read it all. */
export function listUpgrades({ state, caller }: CallScope): string {
  const rows = state.scan({ from: UPGRADES, to: UPGRADES + KEY_MAX, limit: RUNTIME_LIMITS.scanRows, reverse: false })
  return encodeValue(
    rows.map(([key, text]) => {
      const { passes, proposal } = decodeValue(text) as UpgradeWork
      const { stage = 'checking', table, rows, total } = passes[0] ?? {}
      const contract = decodeKey(key.slice(UPGRADES.length))
      return { contract, stage, table, ...(isOverseer(caller) && { rows, total, proposal }) }
    }),
  )
}
