import { isBuiltIn, type DeployedManifest } from '@psephos/core'
import type { Ledger, WaitOptions } from '@psephos/sdk'
import { hasCode } from '@psephos/sdk/error'
import { LRUCache } from 'lru-cache'

const KEPT = { max: 1000, ttl: 60_000 }

/** A contract, in the served ledger's own shard unless it names another. */
interface Named {
  shard?: string | undefined
  contract: string
}

const keyOf = ({ shard, contract }: Named): string => JSON.stringify([shard, contract])

/** The deployed contracts' schemas, which give plain JSON its types. They are kept, to spare each call a query. */
export class Manifests {
  readonly #kept: LRUCache<string, DeployedManifest, Named & { wait: WaitOptions }>

  constructor(private readonly ledger: Ledger) {
    this.#kept = new LRUCache({
      ...KEPT,
      ignoreFetchAbort: true,
      fetchMethod: (_, __, { context }) => this.#ledgerOf(context.shard).manifest(context.contract, context.wait),
    })
  }

  /**
   * Runs `work` on these contracts' manifests, and once more if it finds an argument wrong and one of them has been
   * upgraded. Members check arguments too, and a call that they refuse has no effect.
   */
  async use<T>(
    names: readonly Named[],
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
  async all(shard: string | undefined, wait: WaitOptions): Promise<DeployedManifest[]> {
    const live = (await this.#ledgerOf(shard).contracts.list(wait)).filter(({ kind }) => kind === 'contract')
    for (const { name, code } of live) {
      const key = keyOf({ shard, contract: name })
      if (this.#kept.peek(key)?.code !== code) this.#kept.delete(key)
    }
    const names = live.map(({ name }) => name).sort((a, b) => Number(isBuiltIn(a)) - Number(isBuiltIn(b)))
    return this.#fetch(
      names.map((contract) => ({ shard, contract })),
      wait,
    )
  }

  #ledgerOf(shard: string | undefined): Ledger {
    return shard === undefined ? this.ledger : this.ledger.shard(shard)
  }

  #fetch(names: readonly Named[], wait: WaitOptions, forceRefresh = false): Promise<DeployedManifest[]> {
    return Promise.all(
      names.map((name) => this.#kept.forceFetch(keyOf(name), { context: { ...name, wait }, forceRefresh })),
    )
  }
}
