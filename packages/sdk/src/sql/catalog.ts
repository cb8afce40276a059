/** The schemas of the contracts that a statement names. */
import { Recent } from '@psephos/core'
import { quote, type DeployedManifest } from '@psephos/core/values'
import { hasCode } from '../error.js'
import type { Ask } from '../interactive/reads.js'
import { badSql } from './errors.js'
import { tableOf, type SqlTable } from './table.js'

/** By the name as a statement spells it. */
export type Manifests = Map<string, DeployedManifest>

const tables = new Recent<string, SqlTable>(1000)

/** Every read names the code that it expects, so a manifest that is remembered can be out of date but never misleads. */
export class Catalog {
  readonly #manifests: Manifests = new Map()
  /** By table, the indexes that are still being built. */
  readonly #unusable = new Map<string, string[]>()
  #isFresh = true

  constructor(
    private readonly ask: Ask,
    private readonly remembered: Manifests,
  ) {}

  /** Differs whenever a statement might be translated differently. */
  get id(): string {
    return [...this.#manifests.values()].map(({ code }) => code).join() + JSON.stringify([...this.#unusable])
  }

  async load(names: readonly string[]): Promise<void> {
    this.#isFresh = !names.some((name) => this.remembered.has(name))
    const manifests = await Promise.all(names.map((name) => this.remembered.get(name) ?? this.#fetch(name)))
    names.forEach((name, at) => this.#manifests.set(name, manifests[at]!))
  }

  /** A read has found a contract changed, as a serializable transaction's may at any time. */
  doubt(): void {
    this.#isFresh = false
  }

  /** Whether any contract has changed since it was remembered. */
  async refresh(): Promise<boolean> {
    if (this.#isFresh) return false
    const [before, names] = [this.id, [...this.#manifests.keys()]]
    for (const name of names) this.remembered.delete(name)
    await this.load(names)
    return this.id !== before
  }

  avoid({ ref }: SqlTable, index: string): void {
    const name = `${ref.contract}.${ref.table}`
    this.#unusable.set(name, [...(this.#unusable.get(name) ?? []), index])
  }

  table(contract: string | undefined, given: string): SqlTable {
    if (contract === undefined) throw badSql(`no table is named ${quote(given)}: write it as contract.table`)
    const manifest = this.#manifests.get(contract)!
    const names = Object.keys(manifest.tables)
    const name = names.includes(given) ? given : names.find((one) => one.toLowerCase() === given.toLowerCase())
    if (!name)
      throw badSql(`${manifest.name} has no table named ${quote(given)}; it has: ${names.join(', ') || 'none'}`)
    const unusable = this.#unusable.get(`${manifest.name}.${name}`) ?? []
    const id = [manifest.code, name, ...unusable].join(' ')
    let table = tables.get(id)
    if (!table) tables.set(id, (table = tableOf(manifest, name, unusable)))
    return table
  }

  async #fetch(spelt: string, name = spelt): Promise<DeployedManifest> {
    try {
      const manifest = (await this.ask('manifest', { name })) as DeployedManifest
      this.remembered.set(spelt, manifest)
      return manifest
    } catch (error) {
      if (!hasCode(error, 'INVALID_ARGUMENT') || name === name.toLowerCase()) throw error
      return this.#fetch(spelt, name.toLowerCase())
    }
  }
}
