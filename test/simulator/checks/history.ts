import type { Hex } from '@psephos/core'
import type { ReadResult, TransactResult } from '@psephos/protocol'
import type { Step } from '../workload/program.js'

export interface TransactionRecord {
  id: Hex | undefined
  result: TransactResult | undefined
}

export interface QueryRecord {
  steps: readonly Step[]
  caller: Hex
  /** The latest commit that its client had been told of. */
  notBeforeUs: number
  result: ReadResult | undefined
}

/** What correct clients asked, and what they were told. */
export interface History {
  transactions: TransactionRecord[]
  queries: QueryRecord[]
}
