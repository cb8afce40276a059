/** The schemas of the contracts that a statement names. */
import { Recent } from '@psephos/core'
import { quote, type DeployedManifest } from '@psephos/core/values'
import { hasCode } from '../error.js'
import { badSql } from './errors.js'
import { splitName } from './shard-names.js'
import type { Source } from './source.js'
import { nameOfTable, tableOf, type SqlTable } from './table.js'

/** By the name as a statement spells it. */
export type Manifests = Map<string, DeployedManifest>

/** A shard that a statement reads. */
export interface Place<S extends Source = Source> {
  /** Its name, unless it is the statement's own. */
  shard: string | undefined
  source: S
  remembered: Manifests
}

const tables = new Recent<string, SqlTable>(1000)

/** Every read names the code that it expects, so a manifest that is remembered can be out of date but never misleads. */
export class Catalog<S extends Source = Source> {
  readonly #manifests: Manifests = new Map()
  /** By the shard's name as it is spelt. */
  readonly #places = new Map<string | undefined, Place<S>>()
  /** By table, the indexes that are still being built. */
  readonly #unusable = new Map<string, string[]>()
  #isFresh = true

  constructor(private readonly locate: (shard: string | undefined) => Promise<Place<S>>) {}

  /** Differs whenever a statement might be translated differently. */
  get id(): string {
    const codes = [...this.#manifests].map(([name, { code }]) => [this.#placeOf(name).shard, code])
    return JSON.stringify([codes, ...this.#unusable])
  }

  async load(names: readonly string[]): Promise<void> {
    const shards = [...new Set(names.map((name) => splitName(name).shard))].filter((one) => !this.#places.has(one))
    await Promise.all(shards.map(async (shard) => this.#places.set(shard, await this.locate(shard))))
    const known = names.map((name) => this.#placeOf(name).remembered.get(splitName(name).contract))
    this.#isFresh = !known.some(Boolean)
    const fetched = (name: string) => fetchManifest(this.#placeOf(name), splitName(name).contract)
    const manifests = await Promise.all(names.map((name, at) => known[at] ?? fetched(name)))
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
    for (const name of names) this.#placeOf(name).remembered.delete(splitName(name).contract)
    await this.load(names)
    return this.id !== before
  }

  sourceOf({ shard }: SqlTable): S {
    return [...this.#places.values()].find((place) => place.shard === shard)!.source
  }

  avoid({ shard, ref }: SqlTable, index: string): void {
    const name = nameOfTable(shard, ref.contract, ref.table)
    this.#unusable.set(name, [...(this.#unusable.get(name) ?? []), index])
  }

  table(contract: string | undefined, given: string): SqlTable {
    if (contract === undefined) throw badSql(`no table is named ${quote(given)}: write it as contract.table`)
    const manifest = this.#manifests.get(contract)!
    const names = Object.keys(manifest.tables)
    const name = names.includes(given) ? given : names.find((one) => one.toLowerCase() === given.toLowerCase())
    if (!name)
      throw badSql(`${manifest.name} has no table named ${quote(given)}; it has: ${names.join(', ') || 'none'}`)
    const { shard } = this.#placeOf(contract)
    const whole = nameOfTable(shard, manifest.name, name)
    const unusable = this.#unusable.get(whole) ?? []
    const id = [manifest.code, whole, ...unusable].join(' ')
    let table = tables.get(id)
    if (!table) tables.set(id, (table = tableOf(manifest, name, unusable, shard)))
    return table
  }

  #placeOf(name: string): Place<S> {
    return this.#places.get(splitName(name).shard)!
  }
}

async function fetchManifest(place: Place, spelt: string, name = spelt): Promise<DeployedManifest> {
  try {
    const manifest = (await place.source.ask('manifest', { name })) as DeployedManifest
    place.remembered.set(spelt, manifest)
    return manifest
  } catch (error) {
    if (!hasCode(error, 'INVALID_ARGUMENT') || name === name.toLowerCase()) throw error
    return fetchManifest(place, spelt, name.toLowerCase())
  }
}
