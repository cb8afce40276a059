import { fromPlainJson, InvalidValue, quote, type Manifest } from '@psephos/core'
import type { Replica } from '@psephos/protocol'
import type { ContractExecutor } from '@psephos/sandbox'
import { redactUrls } from '@psephos/sdk/redact'
import type { NodeConfig } from '../folder/config.js'
import type { Settings, SettingsChange } from '../folder/settings.js'
import { NodeError } from '../node-error.js'
import type { HostedVoter } from '../voters/hosted-voter.js'
import { mismatchOfCode, type Mismatch } from './contracts.js'
import { LedgerNames } from './ledger-names.js'
import { suggestion } from './nearest.js'
import { findMisspelt, unknownParties } from './settings.js'

const PARTIES_LISTED = 10
export const IF_YET_TO_COME = 'If it is yet to come, list it under inAdvance in config.json'

/** One of a member's own controls that does not do all that it says. A mistake keeps the node from starting. */
export interface ControlProblem extends Mismatch {
  control: string
}

/** Compares a member's voters, quotas, settings and `dial` with what is on the ledger. */
export class ControlReview {
  constructor(
    private readonly config: Pick<NodeConfig, 'quotas' | 'dial' | 'inAdvance'>,
    private readonly voters: readonly HostedVoter[],
    private readonly executor: ContractExecutor,
    private readonly replica: Replica,
  ) {}

  async problems(settings: Settings): Promise<ControlProblem[]> {
    const names = new LedgerNames(this.replica)
    const problems: ControlProblem[] = []
    const note = (control: string, name: string, mismatch: Mismatch | undefined): void => {
      if (mismatch) problems.push({ control, problem: mismatch.problem, isMistake: this.#isMistake(name, mismatch) })
    }
    for (const { path, governs, fault } of this.voters) {
      const control = `the voter ${path}`
      if (fault)
        note(control, path, { problem: `it failed, and rejects: ${redactUrls(fault.message)}`, isMistake: false })
      for (const name of governs) note(control, name, mismatchOfCode(name, 'contract', await names.deployed()))
    }
    for (const subject of Object.keys(this.config.quotas)) {
      const name = subject.replace(/^\*@/, '')
      if (name === '*') continue
      // One suggestion is enough to stop at, and each takes a pass over every user.
      const suggests = !this.config.inAdvance.includes(name) && !problems.some(({ isMistake }) => isMistake)
      const mismatch = name.includes('@') ? names.mismatchOfUser(name, suggests) : names.mismatchOfMember(name)
      note(`the quota for ${subject}`, name, await mismatch)
    }
    for (const name of Object.keys(this.config.dial)) {
      note('dial', name, name.includes('/') ? this.#mismatchInShard(name) : await names.mismatchOfMember(name))
    }
    for (const [policy, given] of Object.entries(settings)) {
      const mismatch = mismatchOfCode(policy, 'policy', await names.deployed())
      note(`the settings for ${policy}`, policy, mismatch ?? (await this.#mismatchOfValues(policy, given, names)))
    }
    return problems
  }

  /** @throws NodeError, if the change misspells a policy, a user or a member */
  async checkChange({ policy, settings, inAdvance }: SettingsChange): Promise<void> {
    const names = new LedgerNames(this.replica)
    const manifest = await this.#manifestOf(policy)
    if (inAdvance) {
      const mismatch = mismatchOfCode(policy, 'policy', await names.deployed())
      if (!mismatch || !this.#isMistake(policy, mismatch)) return
      throw new NodeError('INVALID_ARGUMENT', `${mismatch.problem}. ${IF_YET_TO_COME}`)
    }
    if (manifest?.kind !== 'policy') return
    fromPlainJson(manifest.settings, settings)
    const problem = await findMisspelt(await unknownParties(manifest.settings, settings, names), names)
    if (problem) throw new NodeError('INVALID_ARGUMENT', `${problem}. If it is yet to come, give --in-advance`)
  }

  #isMistake(name: string, { isMistake }: Mismatch): boolean {
    return isMistake && !this.config.inAdvance.includes(name)
  }

  /** Never a mistake: a shard may be named before it is linked, and its members are not this one's to change. */
  #mismatchInShard(name: string): Mismatch | undefined {
    const { shards } = this.replica.ledger.archive.epochs.verifier
    const known = this.replica
      .status()
      .shards.flatMap((shard) =>
        shards.get(shard.genesisHash)!.current.members.map((one) => `${shard.name}/${one.name}`),
      )
    if (known.includes(name)) return undefined
    return { problem: `no linked shard has the member ${quote(name)}${suggestion(name, known)}`, isMistake: false }
  }

  #manifestOf(name: string): Promise<Manifest | undefined> {
    return this.replica.ledger.state.read((state) => this.executor.manifest(name, state))
  }

  /** Never a mistake: any member could otherwise keep this node from restarting, by enrolling a similar name. */
  async #mismatchOfValues(policy: string, settings: unknown, names: LedgerNames): Promise<Mismatch | undefined> {
    const schema = (await this.#manifestOf(policy))!.settings
    try {
      fromPlainJson(schema, settings)
    } catch (error) {
      if (!(error instanceof InvalidValue)) throw error
      return { problem: `they do not fit it, so this member rejects: ${error.message}`, isMistake: false }
    }
    const unknown = (await unknownParties(schema, settings, names)).map(({ name }) => name)
    if (unknown.length === 0) return undefined
    const more = unknown.length > PARTIES_LISTED ? ` and ${unknown.length - PARTIES_LISTED} more` : ''
    return { problem: `not on the ledger yet: ${unknown.slice(0, PARTIES_LISTED).join(', ')}${more}`, isMistake: false }
  }
}
