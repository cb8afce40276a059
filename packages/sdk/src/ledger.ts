import type { AnyContract } from '@psephos/contract'
import { keyOf, type Member, type Signer } from '@psephos/core'
import { LEDGER, type DeployedManifest, type Key, type Secret } from '@psephos/core/values'
import type { ShardOrigin } from '@psephos/protocol/shards'
import { CALL_OPTIONS, contractHandle, PROBED } from './calls/contract.js'
import { directoryOf } from './calls/directory.js'
import { query } from './calls/query.js'
import { transact } from './calls/transact.js'
import type {
  BatchOptions,
  ContractHandle,
  PreparedCall,
  ResultsOf,
  UntypedContract,
  WaitOptions,
} from './calls/types.js'
import { checkOptions, encodeBatch, encodeCall } from './calls/values.js'
import { Caller } from './connection/caller.js'
import type { Connection } from './connection/connection.js'
import { sessionOf, type SessionOptions } from './connection/session.js'
import { shardOf } from './connection/shard.js'
import type { ConnectionState } from './connection/state.js'
import { invalidArgument } from './error.js'
import type * as Governance from './governance/lazy.js'
import type { TransactionOptions } from './interactive/run.js'
import type { Transaction } from './interactive/transaction.js'
import type { Block } from './past/block.js'
import { history, type History, type HistoryOptions } from './past/history.js'
import type { Change, EventOf, LedgerEvent } from './past/items.js'
import { stream, type ChangeOptions, type EventOptions } from './past/stream.js'
import type { Proof } from './receipts/proof.js'
import type { Receipt } from './receipts/receipt.js'
import type { ProofOptions, Status, Subject } from './receipts/status.js'
import type { DecryptOptions, EncryptOptions, ShareOptions } from './secrets/index.js'
import { loadSql } from './sql/load.js'
import type { SqlOptions, SqlParameters, SqlResult, SqlRow } from './sql/types.js'

const CONNECT_MS = 10_000
const BATCH_OPTIONS = [...CALL_OPTIONS, 'disclose']

const onDemand = () => import('./on-demand.js')
const past = () => import('./past/lazy.js')
const secrets = () => import('./secrets/index.js')

export interface OpenOptions extends WaitOptions {
  /** Lets an outside signer sign once, and not each call and read. */
  session?: SessionOptions
  /** Waits for as long as the network is out of reach, or until `signal` aborts. */
  keepTrying?: boolean
  /** Told at once whether enough members answer, and of each change until the ledger is closed. */
  onConnection?(state: ConnectionState): void
}

const ledgers = new WeakMap<Caller, Ledger>()

/** One user's connection to one shard. */
export class Ledger {
  readonly proposals: Governance.Proposals = this.#governing('Proposals')
  readonly users: Governance.Users = this.#governing('Users')
  readonly members: Governance.Members = this.#governing('Members')
  readonly contracts: Governance.Contracts = this.#governing('Contracts')
  readonly #caller: Caller

  private constructor(caller: Caller) {
    this.#caller = caller
    ledgers.set(caller, this)
  }

  /** As `open`, on a connection that another ledger has opened. */
  static over(connection: Connection, signer: Signer, session?: SessionOptions): Ledger {
    return new Ledger(new Caller(connection, signer, sessionOf(signer, session)))
  }

  /** For hosts that supply their own links. Applications call `connect`. */
  static async open(
    connection: Connection,
    signer: Signer,
    { timeoutMs, signal, session, keepTrying, onConnection }: OpenOptions = {},
  ): Promise<Ledger> {
    const caller = new Caller(connection, signer, sessionOf(signer, session), timeoutMs)
    try {
      const newWait = () => caller.wait({ timeoutMs: timeoutMs ?? CONNECT_MS, signal })
      let wait = newWait()
      if (onConnection) (await onDemand()).watchState(caller, onConnection)
      await caller.ready(keepTrying ? { endUs: Infinity, signal } : wait)
      if (keepTrying) wait = newWait()
      const directory = directoryOf(connection)
      // Now, so that no call needs a second signature for it. A key that is not enrolled is told so when it calls.
      // A passkey's owner is not troubled for what may never be needed.
      const isCostly = signer.algorithm === 'passkey' && !session
      if (!directory.isLoaded && !isCostly) await directory.load(caller, wait).catch(() => {})
      return new Ledger(caller)
    } catch (error) {
      await caller.close()
      throw error
    }
  }

  /** The same user in a linked shard, by its name or genesis hash. It connects on first use, and closes with this ledger. */
  shard(name: string): Ledger {
    const caller = shardOf(this.#caller, name)
    return ledgers.get(caller) ?? new Ledger(caller)
  }

  /** Connects a shard's ledger now. Only `genesisHash` and `committee` need that: all else connects by itself. */
  async ready(options: WaitOptions = {}): Promise<this> {
    await this.#connected(options)
    return this
  }

  /** The id of the network. */
  get genesisHash(): string {
    return this.#caller.connection.network
  }

  /** The signer's public key, in hex. */
  get publicKey(): string {
    return keyOf(this.#caller.signer)
  }

  /** The members that vote now, as proved from the genesis. */
  get committee(): { readonly epoch: number; readonly members: readonly Member[] } {
    const { epoch, members } = this.#caller.connection.client.epochs.current
    return { epoch, members }
  }

  /** What proves that committee: the genesis, and each change of membership since. */
  get origin(): ShardOrigin {
    const { genesis, epochs } = this.#caller.connection.client
    return { genesis, changes: [...epochs.changes] }
  }

  /** A contract's methods and queries. Give its type to have them checked: `contract<typeof token>('token')`. */
  contract<C extends AnyContract = never>(name: string): [C] extends [never] ? UntypedContract : ContractHandle<C> {
    return contractHandle(this.#caller, name) as never
  }

  /** Who the signer's key is enrolled as. */
  async whoami(options: WaitOptions = {}): Promise<{ id: string; member: string; roles: string[] }> {
    return this.#builtIn('whoami', {}, options)
  }

  /** What a deployed contract or policy declares. */
  async manifest(name: string, options: WaitOptions = {}): Promise<DeployedManifest> {
    return this.#builtIn('manifest', { name }, options)
  }

  /** Commits calls made by `method.prepare(args)` as one transaction: all of them, in order, or none, in any shards. */
  async batch<const Calls extends readonly PreparedCall[]>(
    calls: Calls,
    options: BatchOptions = {},
  ): Promise<Receipt<ResultsOf<Calls>>> {
    checkOptions(options, BATCH_OPTIONS)
    const { disclose = false } = options
    if (typeof disclose !== 'boolean' && !(Array.isArray(disclose) && disclose.every((one) => typeof one === 'string')))
      throw invalidArgument('disclose', 'expected true, or the names of shards')
    const caller = this.#caller
    const [encoded, wait] = [encodeBatch(calls), caller.wait(options)]
    if (calls.every(({ shard = caller.label }) => shard === caller.label))
      return transact(caller, encoded, wait, options, { isBatch: true })
    const shards = calls.map(({ shard }) => shard)
    return (await import('./shards/batch.js')).batchAcross(caller, shards, encoded, wait, options)
  }

  /** Reads and writes open tables directly, and gives what `body` returns. On a conflict `body` runs again. */
  async transaction<T>(body: (tx: Transaction) => T | Promise<T>, options: TransactionOptions = {}): Promise<T> {
    return (await import('./interactive/run.js')).runTransaction(await this.#connected(options), body, options)
  }

  /** One `select`, on one snapshot of the tables that you may read: `select * from token.balances where key = ?`. */
  async sql<Row = SqlRow>(
    text: string,
    parameters: SqlParameters = [],
    options: SqlOptions = {},
  ): Promise<SqlResult<Row>> {
    return (await loadSql()).runOnSnapshot(await this.#connected(options), text, parameters, options) as never
  }

  /** What became of a transaction, by its id or by one of your own idempotency keys. */
  async status(subject: Subject, options: WaitOptions = {}): Promise<Status> {
    return (await onDemand()).status(await this.#connected(options), subject, options)
  }

  /** Evidence of a committed transaction, which `verifyReceipt` checks offline. */
  async proof(id: string, options: ProofOptions = {}): Promise<Proof> {
    return (await onDemand()).proof(await this.#connected(options), id, options)
  }

  /** The height of the last block, once all that committed before this call is sealed. That takes a second or two. */
  async height(options: WaitOptions = {}): Promise<number> {
    return (await past()).heightNow(await this.#connected(options), this.#caller.wait(options))
  }

  async block(height: number, options: WaitOptions = {}): Promise<Block> {
    return (await past()).block(await this.#connected(options), height, options)
  }

  /** Every change to one row, oldest first. */
  history<Value = unknown>(contract: string, table: string, key: Key, options: HistoryOptions = {}): History<Value> {
    return history(this.#caller, [contract, table, key], options)
  }

  /** The sealed events that you may read, in order. Give the contract's type to have them typed. */
  events<C extends AnyContract = never>(
    options: EventOptions = {},
  ): AsyncGenerator<[C] extends [never] ? LedgerEvent : EventOf<C>, void> {
    return stream(this.#caller, 'events', options)
  }

  /** Sealed writes, in order. */
  changes(options: ChangeOptions = {}): AsyncGenerator<Change, void> {
    return stream(this.#caller, 'changes', options)
  }

  /** Makes a value for a `t.secret` field. */
  async encrypt<T>(value: T, options: EncryptOptions): Promise<Secret<T>> {
    return (await secrets()).encrypt(await this.#connected(options), value, options)
  }

  async decrypt<T>(secret: Secret<T>, options: DecryptOptions = {}): Promise<T> {
    return (await secrets()).decrypt(await this.#connected(), secret, options)
  }

  /** The same secret, which `to` can read as well. You must be able to read it, and to store it in the old one's place. */
  async share<T>(secret: Secret<T>, options: ShareOptions): Promise<Secret<T>> {
    return (await secrets()).share(await this.#connected(options), secret, options)
  }

  /** Ends its reads, and gives its transactions up to two seconds. Once every ledger is closed, the process can exit. */
  close(): Promise<void> {
    return this.#caller.close()
  }

  async #connected(options?: WaitOptions): Promise<Caller> {
    const caller = this.#caller
    if (!caller.isConnected) await caller.connect(caller.wait(options ?? {}))
    return caller
  }

  /** Most pages never govern, so each of these classes is loaded when one of its methods, all async, is first called. */
  #governing<Name extends keyof typeof Governance>(name: Name): InstanceType<(typeof Governance)[Name]> {
    let loaded: Record<string, (...args: unknown[]) => unknown> | undefined
    const call = async (method: string, args: unknown[]): Promise<unknown> => {
      if (!loaded) {
        const [classes] = await Promise.all([import('./governance/lazy.js'), this.ready()])
        loaded ??= new classes[name](this) as never
      }
      if (!loaded![method]) throw new TypeError(`ledger.${name.toLowerCase()}.${method} is not a function`)
      return loaded![method](...args)
    }
    return new Proxy({} as never, {
      get: (own: Record<string, unknown>, method: string) =>
        typeof method !== 'string' || PROBED.test(method) || method in own
          ? own[method]
          : (...args: unknown[]) => call(method, args),
    }) as never
  }

  #builtIn<T>(method: string, args: object, options: WaitOptions): Promise<T> {
    return query(this.#caller, encodeCall({ contract: LEDGER, method, args }), this.#caller.wait(options)) as Promise<T>
  }
}
