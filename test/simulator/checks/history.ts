import type { Effects, Hex } from '@psephos/core'
import type { Isolation, ReadResult, Topic, TransactResult } from '@psephos/protocol'
import type { Step } from '../workload/program.js'

export interface TransactionRecord {
  id: Hex | undefined
  steps: readonly Step[]
  caller: Hex
  result: TransactResult | undefined
}

export interface QueryRecord {
  steps: readonly Step[]
  caller: Hex
  /** The latest commit that its client had been told of. */
  notBeforeUs: number
  result: ReadResult | undefined
}

export interface InteractiveRecord {
  isolation: Isolation
  reads: [step: Step, seen: string][]
  /** Of its first read. */
  timeUs: number | undefined
  commit: TransactionRecord | undefined
}

/** A question to a read service. */
export interface ServiceRecord<Question = unknown, Answer = unknown> {
  user: string
  topic: Pick<Topic<Question, Answer>, 'name'>
  question: Question
  notBeforeUs: number
  /** How many of the history's commit votes had been cast when it was asked. */
  votesBefore: number
  hasEnded: boolean
  /** Undefined for an error too. */
  answer: Answer | undefined
}

/** What correct clients asked, what they were told, and what correct replicas voted on. */
export interface History {
  transactions: TransactionRecord[]
  /** Those that correct clients sent, in order, each with the ids of its transactions. */
  attempts: { id: string; ids: readonly Hex[] }[]
  /** Attempts that hold a call which its caller did not authorize. */
  unauthorized: Set<string>
  queries: QueryRecord[]
  interactions: InteractiveRecord[]
  services: ServiceRecord[]
  commitVotes: { voter: string; attempt: string; reads: Effects['reads'] }[]
}
