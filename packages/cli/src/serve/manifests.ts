import { isBuiltIn, type DeployedManifest } from '@psephos/core'
import type { Ledger, WaitOptions } from '@psephos/sdk'
import { hasCode } from '@psephos/sdk/error'
import { LRUCache } from 'lru-cache'

const KEPT = { max: 1000, ttl: 60_000 }

/** The deployed contracts' schemas, which give plain JSON its types. They are kept, to spare each call a query. */
export class Manifests {
  readonly #kept: LRUCache<string, DeployedManifest, WaitOptions>

  constructor(private readonly ledger: Ledger) {
    this.#kept = new LRUCache({
      ...KEPT,
      ignoreFetchAbort: true,
      fetchMethod: (name, _, { context }) => ledger.manifest(name, context),
    })
  }

  /**
   * Runs `work` on these contracts' manifests, and once more if it finds an argument wrong and one of them has been
   * upgraded. Members check arguments too, and a call that they refuse has no effect.
   */
  async use<T>(
    names: readonly string[],
    wait: WaitOptions,
    work: (manifests: DeployedManifest[]) => Promise<T>,
  ): Promise<T> {
    const kept = await this.#fetch(names, wait)
    try {
      return await work(kept)
    } catch (error) {
      if (!hasCode(error, 'INVALID_ARGUMENT')) throw error
      const fresh = await this.#fetch(names, wait, true)
      if (fresh.every(({ code }, at) => code === kept[at]!.code)) throw error
      return work(fresh)
    }
  }

  /** Those that are live now: the applications' contracts, and then the built-in ones. */
  async all(wait: WaitOptions): Promise<DeployedManifest[]> {
    const live = (await this.ledger.contracts.list(wait)).filter(({ kind }) => kind === 'contract')
    for (const { name, code } of live) if (this.#kept.peek(name)?.code !== code) this.#kept.delete(name)
    const names = live.map(({ name }) => name).sort((a, b) => Number(isBuiltIn(a)) - Number(isBuiltIn(b)))
    return this.#fetch(names, wait)
  }

  #fetch(names: readonly string[], context: WaitOptions, forceRefresh = false): Promise<DeployedManifest[]> {
    return Promise.all(names.map((name) => this.#kept.forceFetch(name, { context, forceRefresh })))
  }
}
