import { isListed, isOverseer, mayReadRow, own, parseStateKey, type Hex } from '@psephos/core'
import type { Context } from '../context.js'
import type { Executor, Principal, StateReader } from '../execution/executor.js'
import { Prefetches } from './prefetch.js'
import { runAlone } from './scheduler.js'
import { LATEST, type Versions } from './versions.js'
import { Workspace } from './workspace.js'

interface Needs extends Pick<Context, 'peers'> {
  versions: Versions
  executor: Pick<Executor, 'identify' | 'manifest'>
}

/** All that has committed here, sealed or not. Reading it leaves no mark, and waits for no undecided attempt. */
export class CommittedState {
  constructor(private readonly needs: Needs) {}

  /** What has committed below an attempt. To scan, use `read`. */
  at(id = LATEST, prefetches?: Prefetches): Workspace {
    return new Workspace(this.needs.versions, id, prefetches, false)
  }

  read<T>(step: (state: StateReader) => T): Promise<T> {
    const prefetches = new Prefetches(this.needs.versions.sealed)
    return runAlone(prefetches, () => step(this.at(LATEST, prefetches)))
  }

  identify(key: Hex, state: StateReader = this.at()): Principal | undefined {
    return this.needs.executor.identify(key, state, this.needs.peers.committee)
  }

  /**
   * The entries of an index, and the protocol's own keys, are for those who may read everything.
   * @param contracts The list of the grant that it asks under.
   */
  mayRead(key: Hex, stateKey: string, contracts: readonly string[] | null): boolean {
    const [contract = '', name = ''] = stateKey.split('/', 2)
    if (contracts && !isListed(contracts, contract)) return false
    const user = this.identify(key)
    const caller = user && contracts ? { ...user, contracts } : user
    const manifest = stateKey.startsWith('!') ? undefined : this.needs.executor.manifest(contract, this.at())
    const table = manifest && own(manifest.tables, name)
    if (!caller || !table) return caller !== undefined && isOverseer(caller)
    return mayReadRow(caller, table, table.read === 'owner' ? parseStateKey(stateKey)?.key : undefined)
  }
}
