import { argumentsLength, LIMITS, type Hex, type LedgerEvent } from '@psephos/core'
import type { Request, Principal } from '@psephos/protocol'
import type { Job } from '@psephos/protocol/jobs'
import { createFuel, SANDBOX_LIMITS, type Fuel } from '../../engine/index.js'
import type { Catalog, Table, TableUpgrade } from '../code/catalog.js'
import type { Loaded } from '../code/programs.js'
import type { Transcript } from '../console/transcript.js'
import type { Failed } from '../failed.js'
import { RUNTIME_LIMITS } from '../limits.js'
import { Demands } from '../policy/demands.js'
import { ChangeLog } from '../state/changes.js'
import type { MeteredState } from '../state/metered.js'
import { ShardView } from './shard-view.js'

/** It has a transcript only where someone reads what contracts print. */
export interface RunningRequest extends Request {
  readonly transcript?: Transcript
}

/** What one running entry may reach. */
export interface Frame {
  readonly scope: CallScope
  readonly loaded: Loaded
  readonly tables: readonly Table[]
  readonly writable: boolean
  /** In place of the scope's. */
  readonly fuel?: Fuel
}

/** Code that cannot go live until the rows of these tables have been checked and indexed for it. */
export interface Unprepared {
  readonly contract: string
  readonly code: Hex
  readonly tables: readonly string[]
}

/** Answers one thing that running code asks of its host. */
export type Answer = (frame: Frame, op: number, a: string, b: string) => string | undefined

/** A call that has run, as policies and voters see it. */
export interface MadeCall {
  readonly caller: Principal
  readonly contract: string
  readonly method: string
  /** Value text. */
  readonly args: string
  readonly via: string | undefined
  readonly policies: readonly Loaded[]
  /** Its share of the scope's changes and events, nested calls included. */
  readonly changes: readonly [start: number, end: number]
  readonly events: readonly [start: number, end: number]
  readonly scope: CallScope
}

function budgetFor({ calls, linked }: Request): number {
  const length = argumentsLength(calls) + (linked ? argumentsLength(linked) : 0)
  return (
    SANDBOX_LIMITS.fuel +
    RUNTIME_LIMITS.fuelPerCall * Math.max(calls.length - 1, 0) +
    RUNTIME_LIMITS.fuelPerCharacter * Math.min(length, LIMITS.argumentsLength)
  )
}

/** One run of a request's calls, or of the votes on them, for one signer and on one budget of fuel. */
export class CallScope {
  readonly fuel: Fuel
  readonly changes = new ChangeLog()
  readonly events: LedgerEvent[] = []
  readonly made: MadeCall[] = []
  /** The names under which code was deployed or retired. */
  readonly installed: string[] = []
  /** The execution version that the calls move the ledger to, if they do. */
  nextVersion: number | undefined
  readonly demands: Demands
  /** The contracts whose methods are running, outermost first. */
  readonly running: string[] = []
  /** The id of whoever the request is for. */
  readonly origin: string
  /** The job that this is the run of. */
  job: Job | undefined
  /** In a job, and in a proposal that one became: the user whose call it descends from. */
  scheduledBy: string | undefined
  jobsScheduled = 0
  /** Whether its calls are an approved proposal's. */
  isEnactment = false
  /** If the calls deployed such code, they were only a trial. */
  unprepared: readonly Unprepared[] | undefined
  #callCounts: Map<string, number> | undefined
  #shards: ShardView | undefined

  constructor(
    readonly catalog: Catalog,
    readonly request: RunningRequest,
    /** It is a contract's account for the length of a `ctx.self.call`. */
    public caller: Principal,
    readonly state: MeteredState,
    /** Handed in by `openScope`, as an answer may run further calls in this scope. */
    readonly answer: Answer,
    /** Handed in too, and called with this scope. */
    readonly upgradeRow: (this: CallScope, upgrade: TableUpgrade, stateKey: string, text: string) => string | Failed,
  ) {
    this.origin = caller.id
    this.fuel = createFuel(budgetFor(request))
    request.budgets?.push(this.fuel)
    this.demands = new Demands(request.committee, state)
  }

  get shards(): ShardView {
    return (this.#shards ??= new ShardView(this.request, this.state, this.fuel))
  }

  /** A contract may key a row by `ctx.id`, so no two of its calls in one transaction may share one. */
  nextId(contract: string): string {
    const count = (this.#callCounts ??= new Map<string, number>()).get(contract) ?? 0
    this.#callCounts.set(contract, count + 1)
    return count === 0 ? this.request.id : `${this.request.id}.${count}`
  }
}
