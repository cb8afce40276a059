import { LEDGER } from '@psephos/core/values'
import type { CallOptions, WaitOptions } from '../calls/types.js'
import { hasCode, invalidArgument, PsephosError } from '../error.js'
import type { LedgerAccess } from './access.js'
import { decide, type Decision } from './decision.js'

/** The most contracts that one listing holds. */
const PAGE = 1000
/** The first step to try after one that read too much. */
const SHORTER_STEP_ROWS = 512

/** What `psephos contract build` writes. */
export interface Artifact {
  readonly format: 1
  readonly code: string
  readonly map: string
  readonly sources: Readonly<Record<string, string>>
}

export interface Deployment {
  readonly name: string
  readonly kind: 'contract' | 'policy'
  readonly version: number
  /** The hash of its artifact. */
  readonly code: string
}

export interface DeployedContract extends Deployment {
  /** Those that govern it. */
  readonly policies: readonly string[]
  /** The indexes that are still being filled. */
  readonly building: readonly string[]
}

/** How far the upgrade of a contract's tables has come. Only officers and auditors are told more than the stage. */
export interface UpgradeProgress {
  readonly contract: string
  /** While `checking`, the old code is still live. */
  readonly stage: 'checking' | 'rewriting' | 'clearing'
  readonly table?: string
  readonly rows?: number
  /** While `rewriting`: as many as were checked. */
  readonly total?: number
  /** While `checking`: the proposal that waits for it. */
  readonly proposal?: string
}

/** A call that a contract has scheduled. Times are in milliseconds since 1970. */
export interface Job {
  readonly id: string
  readonly contract: string
  readonly method: string
  /** For officers and auditors. */
  readonly args?: unknown
  readonly at: number
  /** How often it has been given a later `at`, to wait for an upgrade or an index. */
  readonly putOff?: number
  /** The user whose quota it counts against. */
  readonly by: string
  /** Transaction ids. That in which a `proposed` job ended is also its proposal's id. */
  readonly scheduledIn: string
  readonly endedIn?: string
  readonly state: 'waiting' | 'done' | 'failed' | 'rejected' | 'proposed' | 'cancelled'
  readonly endedAt?: number
  /** Why it failed, or was rejected. */
  readonly reason?: string
  readonly message?: string
}

/** Contracts and policies. An officer proposes each change, and a quorum of members approves it. */
export class Contracts {
  readonly #registry
  readonly #builtIn

  constructor(ledger: LedgerAccess) {
    this.#registry = ledger.contract('_registry')
    this.#builtIn = ledger.contract(LEDGER)
  }

  /** In order of name, the built-in ones included. */
  async list(options: WaitOptions = {}): Promise<DeployedContract[]> {
    const all: DeployedContract[] = []
    for (let page: DeployedContract[] | undefined; !page || page.length === PAGE; all.push(...page)) {
      page = (await this.#builtIn.contracts({ after: page?.at(-1)!.name }, options)) as DeployedContract[]
    }
    return all
  }

  /** Uploads the artifacts, and proposes that they go live together. Gives nothing if all of them already are. */
  async deploy(artifacts: readonly Artifact[], options: WaitOptions = {}): Promise<Decision<Deployment[]> | undefined> {
    if (!Array.isArray(artifacts) || !artifacts.every((artifact) => typeof artifact?.code === 'string')) {
      throw invalidArgument('artifacts', 'expected an array of what `psephos contract build` writes, parsed as JSON')
    }
    const codes: string[] = []
    for (const artifact of artifacts) codes.push((await this.#registry.upload({ artifact }, options)).result)
    const changed: string[] = await this.#registry.notLive({ codes }, options)
    return changed.length === 0 ? undefined : decide(this.#registry.deploy({ codes: changed }, options))
  }

  /** Makes a policy govern nothing. Deploying it again brings it back. */
  retire(policy: string, options: CallOptions = {}): Promise<Decision> {
    return decide(this.#registry.retire({ policy }, options))
  }

  /** Moves the ledger to a later execution version. Nodes that do not have it vote against that. */
  upgradeExecution(version: number, options: CallOptions = {}): Promise<Decision> {
    return decide(this.#registry.upgrade({ version }, options))
  }

  /** The contracts whose tables are being upgraded. */
  upgrades(options: WaitOptions = {}): Promise<UpgradeProgress[]> {
    return this.#builtIn.upgrades({}, options)
  }

  /** A page of the jobs in one state, `waiting` by default. It may be empty and not the last. */
  jobs(
    filter: { state?: Job['state']; contract?: string; after?: string } = {},
    options: WaitOptions = {},
  ): Promise<{ jobs: Job[]; next?: string }> {
    return this.#builtIn.jobs(filter, options)
  }

  /** Undefined if there is no such job, or it is another user's and you are no officer or auditor. */
  job(id: string, options: WaitOptions = {}): Promise<Job | undefined> {
    return this.#builtIn.job({ id }, options)
  }

  /** Uploaded code with its sources, for officers and auditors. */
  async artifact(code: string, options: WaitOptions = {}): Promise<Artifact> {
    const artifact = await this.#builtIn.get({ contract: '_registry', table: 'code', key: code }, options)
    if (artifact) return artifact
    throw new PsephosError('NOT_FOUND', `no code with the hash ${code} has been uploaded`)
  }

  /**
   * Fills the indexes that upgrades added to tables too large to index at once, as the nodes do by themselves. If a row
   * holds one up, it fills the rest and then throws.
   */
  async backfill(options: WaitOptions = {}): Promise<void> {
    const building = (await this.list(options)).filter(({ building }) => building.length > 0)
    const failures: unknown[] = []
    for (const { name } of building) await this.#fill(name, options).catch((error: unknown) => failures.push(error))
    if (failures.length > 0) throw failures[0]
  }

  async #fill(contract: string, options: WaitOptions, rows?: number): Promise<void> {
    try {
      while (!(await this.#builtIn.backfill({ contract, rows }, options)).result.complete);
    } catch (error) {
      if (!hasCode(error, 'LIMIT_EXCEEDED') || rows === 1) throw error
      return this.#fill(contract, options, rows === undefined ? SHORTER_STEP_ROWS : rows / 8)
    }
  }
}
