import { LEDGER, quote } from '@psephos/core/values'
import type { Caller, Wait } from '../connection/caller.js'
import type { Connection } from '../connection/connection.js'
import { invalidArgument } from '../error.js'
import { query } from './query.js'
import { encodeCall } from './values.js'

export type Kind = 'method' | 'query'

interface Listing {
  name: string
  methods: string[]
  queries: string[]
}

/** The most contracts that one listing holds. */
const PAGE = 1000
const LEDGER_METHODS = ['commit', 'enact', 'backfill', 'upgrade', 'upgradeRows', 'runJob', 'refuseJob']

/** Which of each contract's names are methods, and which are queries. Types are gone by the time that matters. */
class Directory {
  #kinds: Map<string, Map<string, Kind>> | undefined
  readonly #loading = new WeakMap<Caller, Promise<void>>()

  get isLoaded(): boolean {
    return this.#kinds !== undefined
  }

  known(contract: string, name: string): Kind | undefined {
    // The replica's own contract is not listed.
    if (contract === LEDGER) return LEDGER_METHODS.includes(name) ? 'method' : 'query'
    // So a vote takes one touch of a passkey, and not a second for the listing.
    if (contract === '_proposals' && (name === 'approve' || name === 'reject')) return 'method'
    return this.#kinds?.get(contract)?.get(name)
  }

  /** Asks the members afresh, as the name may be new. */
  async find(caller: Caller, contract: string, name: string, wait: Wait): Promise<Kind> {
    // A listing that was asked for earlier may be from before the deployment, or may fail for reasons of its own.
    const earlier = this.#loading.get(caller)
    if (earlier) await earlier.catch(() => {})
    if (!this.known(contract, name)) await this.load(caller, wait)
    const kind = this.known(contract, name)
    if (kind) return kind
    const names = this.#kinds!.get(contract)
    const known = [...(names ?? this.#kinds!).keys()].join(', ')
    throw invalidArgument(
      '',
      names
        ? `${contract} has no method or query named ${quote(name)}; it has: ${known}`
        : `no contract is named ${quote(contract)}; deployed are: ${known}`,
    )
  }

  load(caller: Caller, wait: Wait): Promise<void> {
    const loading = this.#list(caller, wait).finally(() => this.#loading.delete(caller))
    this.#loading.set(caller, loading)
    return loading
  }

  async #list(caller: Caller, wait: Wait): Promise<void> {
    const kinds = new Map<string, Map<string, Kind>>()
    for (let page: Listing[] | undefined; !page || page.length === PAGE;) {
      const call = encodeCall({ contract: LEDGER, method: 'contracts', args: { after: page?.at(-1)!.name } })
      page = (await query(caller, call, wait)) as Listing[]
      for (const { name, methods, queries } of page) {
        const entries = (names: string[], kind: Kind): [string, Kind][] => names.map((each) => [each, kind])
        kinds.set(name, new Map([...entries(methods, 'method'), ...entries(queries, 'query')]))
      }
    }
    this.#kinds = kinds
  }
}

const directories = new WeakMap<Connection, Directory>()

/** The ledgers of one connection share a directory. */
export function directoryOf(connection: Connection): Directory {
  if (!directories.has(connection)) directories.set(connection, new Directory())
  return directories.get(connection)!
}
