import type { Voter } from '@psephos/contract'
import {
  fromPlainJson,
  InvalidValue,
  quote,
  type Committee,
  type Hex,
  type Manifest,
  type Outcome,
} from '@psephos/core'
import type { Execution, Executor, Request, Principal, StateReader, StateWriter } from '@psephos/protocol'
import { isJobCall } from '@psephos/protocol/jobs'
import { createEngine, type Engine } from '../engine/index.js'
import buildBuiltIns from './built-in/artifacts.prebuilt.js'
import { runJob } from './built-in/jobs.js'
import { enact, isEnactment, park, type Ended } from './built-in/proposals.js'
import { runCalls } from './calls/request.js'
import { openScope, scopeForRows } from './calls/host.js'
import type { CallScope, RunningRequest } from './calls/scope.js'
import type { Artifact } from './code/artifact.js'
import { Catalog } from './code/catalog.js'
import { Programs } from './code/programs.js'
import { Transcript, type OnConsole } from './console/transcript.js'
import { objectionToVersion } from './execution-version.js'
import { listed, reportOf } from './failed.js'
import { Opinions } from './policy/opinion.js'
import { Settings } from './policy/settings.js'
import { APPROVED, type Log } from './policy/verdict.js'
import { Voters } from './policy/voters.js'
import { principalOfKey } from './principals.js'
import { MeteredState } from './state/metered.js'
import { fromStored } from './state/shapes.js'

export interface ExecutorOptions {
  /** The member whose opinion this executor gives. A node that joins learns its name only when it is added. */
  member: string | (() => string)
  /** That member's private settings, as plain JSON by policy name. */
  settings?: Readonly<Record<string, unknown>>
  voters?: readonly Voter[]
  log?: Log
  /** Loaded code to share with other executors in this process. */
  catalog?: Catalog
  /** Only for development: it makes a call that uses `console` run twice. */
  onConsole?: OnConsole
}

const SILENT: Log = { info() {}, warn() {} }

export class ContractExecutor implements Executor {
  readonly #settings: Settings
  readonly #opinions: Opinions
  readonly #onConsole: OnConsole | undefined

  constructor(
    private readonly catalog: Catalog,
    { member, settings = {}, voters = [], log = SILENT, onConsole }: ExecutorOptions,
  ) {
    this.#onConsole = onConsole
    this.#settings = new Settings(settings)
    const name = typeof member === 'string' ? () => member : member
    this.#opinions = new Opinions(name, this.#settings, new Voters(voters, name, log), log)
  }

  identify(key: Hex, state: StateReader, committee: Committee): Principal | undefined {
    return principalOfKey(key, state, committee)
  }

  execute(request: Request, caller: Principal, writer: StateWriter): Execution {
    if (!this.#onConsole) return this.#execute(request, caller, writer)
    const transcript = new Transcript(request.id, this.#onConsole)
    const execution = transcript.around(() => this.#execute({ ...request, transcript }, caller, writer))
    return { ...execution, opinion: (committed) => transcript.around(() => execution.opinion(committed)) }
  }

  query(request: Request, caller: Principal, reader: StateReader): Outcome {
    if (!this.#onConsole) return this.#query(request, caller, reader)
    const transcript = new Transcript(request.id, this.#onConsole)
    return transcript.around(() => this.#query({ ...request, transcript }, caller, reader))
  }

  #execute(request: RunningRequest, caller: Principal, writer: StateWriter): Execution {
    const scope = openScope(this.catalog, request, caller, new MeteredState(writer, writer))
    const { outcome, effective, closing } = scope.state.scout.run(() => end(scope))
    if (scope.state.upgradeFuel > 0) request.budgets?.push({ used: scope.state.upgradeFuel })
    const events = effective?.events ?? []
    return {
      outcome,
      events: closing ? [...events, ...closing.events] : events,
      rule: effective?.demands.rule ?? null,
      opinion: (committed) =>
        effective ? (objectionToVersion(effective.nextVersion) ?? this.#opinions.on(effective, committed)) : APPROVED,
    }
  }

  #query(request: RunningRequest, caller: Principal, reader: StateReader): Outcome {
    const scope = openScope(this.catalog, request, caller, new MeteredState(reader))
    try {
      return { type: 'returned', results: scope.state.scout.run(() => runCalls(scope, false)) }
    } catch (error) {
      return reportOf(error)
    }
  }

  /** The manifest of what is deployed under a name. */
  manifest(name: string, state: StateReader): Manifest | undefined {
    return this.catalog.find(name, state)?.manifest
  }

  /** A stored value as contracts and clients read it: in its new shape, if its table is being upgraded. */
  present(stateKey: string, stored: string, state: StateReader): string {
    const [contract = '', name] = stateKey.split('/', 2)
    const table = this.catalog.find(contract, state)?.tables.find((candidate) => candidate.name === name)
    return table?.shape ? fromStored(scopeForRows(this.catalog), table, stateKey, stored) : stored
  }

  /**
   * Replaces this member's settings for a policy, from the next vote on. Storing them is the caller's job.
   * @param inAdvance Accepts settings for a policy that is not deployed yet.
   * @throws InvalidValue, and then changes nothing
   */
  setSettings(policy: string, json: unknown, state: StateReader, inAdvance = false): void {
    this.checkSettings(policy, json, state, inAdvance)
    this.#settings.set(policy, json)
  }

  /** @throws InvalidValue if `setSettings` would */
  checkSettings(policy: string, json: unknown, state: StateReader, inAdvance = false): void {
    const manifest = this.manifest(policy, state)
    if (manifest?.kind === 'policy') return void fromPlainJson(manifest.settings, json)
    if (inAdvance && !manifest) return
    const known = this.catalog.records(state).filter(({ kind }) => kind === 'policy')
    throw new InvalidValue(
      `no policy is named ${quote(policy)}; deployed are: ${listed(known.map(({ name }) => name))}`,
    )
  }
}

function end(scope: CallScope): Ended {
  try {
    if (isEnactment(scope.request.calls)) return enact(scope)
    if (isJobCall(scope.request.calls)) return runJob(scope)
    const results = runCalls(scope, true)
    return scope.demands.approvals.length > 0
      ? park(scope, results)
      : { outcome: { type: 'returned', results }, effective: scope }
  } catch (error) {
    const outcome = reportOf(error)
    scope.state.rollback()
    return { outcome }
  }
}

let builtIns: Promise<Artifact[]> | undefined

export async function createCatalog(engine?: Engine): Promise<Catalog> {
  return new Catalog(new Programs(engine ?? (await createEngine())), await (builtIns ??= buildBuiltIns()))
}

export async function createExecutor(options: ExecutorOptions): Promise<ContractExecutor> {
  return new ContractExecutor(options.catalog ?? (await createCatalog()), options)
}
