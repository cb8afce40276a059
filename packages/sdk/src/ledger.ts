import type { AnyContract } from '@psephos/contract'
import { keyOf, type Member, type Signer } from '@psephos/core'
import { LEDGER, type DeployedManifest, type Key, type Secret } from '@psephos/core/values'
import type { ShardOrigin } from '@psephos/protocol/shards'
import { CALL_OPTIONS, contractHandle } from './calls/contract.js'
import { directoryOf } from './calls/directory.js'
import { query } from './calls/query.js'
import { transact } from './calls/transact.js'
import type {
  CallOptions,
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
import type { ConnectionState } from './connection/state.js'
import { Contracts } from './governance/contracts.js'
import { Members } from './governance/members.js'
import { Proposals } from './governance/proposals.js'
import { Users } from './governance/users.js'
import type { TransactionOptions } from './interactive/run.js'
import type { Transaction } from './interactive/transaction.js'
import type { Block } from './past/block.js'
import { heightNow } from './past/head.js'
import { history, type History, type HistoryOptions } from './past/history.js'
import { changesOf, eventsOf, type Change, type EventOf, type LedgerEvent } from './past/items.js'
import { stream, type ChangeOptions, type EventOptions } from './past/stream.js'
import type { Proof } from './receipts/proof.js'
import type { Receipt } from './receipts/receipt.js'
import type { ProofOptions, Status, Subject } from './receipts/status.js'
import type { DecryptOptions, EncryptOptions, ShareOptions } from './secrets/index.js'
import { loadSql } from './sql/load.js'
import type { SqlOptions, SqlParameters, SqlResult, SqlRow } from './sql/types.js'

const CONNECT_MS = 10_000

const onDemand = () => import('./on-demand.js')
const secrets = () => import('./secrets/index.js')

export interface OpenOptions extends WaitOptions {
  /** Lets an outside signer sign once, and not each call and read. */
  session?: SessionOptions
  /** Waits for as long as the network is out of reach, or until `signal` aborts. */
  keepTrying?: boolean
  /** Told at once whether enough members answer, and of each change until the ledger is closed. */
  onConnection?(state: ConnectionState): void
}

/** One user's connection to one network. */
export class Ledger {
  readonly proposals: Proposals
  readonly users: Users
  readonly members: Members
  readonly contracts: Contracts
  readonly #caller: Caller

  private constructor(caller: Caller) {
    this.#caller = caller
    this.proposals = new Proposals(this)
    this.users = new Users(this)
    this.members = new Members(this)
    this.contracts = new Contracts(this)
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

  /** Commits calls made by `method.prepare(args)` as one transaction: all of them, in order, or none. */
  async batch<const Calls extends readonly PreparedCall[]>(
    calls: Calls,
    options: CallOptions = {},
  ): Promise<Receipt<ResultsOf<Calls>>> {
    checkOptions(options, CALL_OPTIONS)
    return transact(this.#caller, encodeBatch(calls), this.#caller.wait(options), options, { isBatch: true })
  }

  /** Reads and writes open tables directly, and gives what `body` returns. On a conflict `body` runs again. */
  async transaction<T>(body: (tx: Transaction) => T | Promise<T>, options: TransactionOptions = {}): Promise<T> {
    return (await import('./interactive/run.js')).runTransaction(this.#caller, body, options)
  }

  /** One `select`, on one snapshot of the tables that you may read: `select * from token.balances where key = ?`. */
  async sql<Row = SqlRow>(
    text: string,
    parameters: SqlParameters = [],
    options: SqlOptions = {},
  ): Promise<SqlResult<Row>> {
    return (await loadSql()).runOnSnapshot(this.#caller, text, parameters, options) as never
  }

  /** What became of a transaction, by its id or by one of your own idempotency keys. */
  async status(subject: Subject, options: WaitOptions = {}): Promise<Status> {
    return (await onDemand()).status(this.#caller, subject, options)
  }

  /** Evidence of a committed transaction, which `verifyReceipt` checks offline. */
  async proof(id: string, options: ProofOptions = {}): Promise<Proof> {
    return (await onDemand()).proof(this.#caller, id, options)
  }

  /** The height of the last block, once all that committed before this call is sealed. That takes a second or two. */
  async height(options: WaitOptions = {}): Promise<number> {
    return heightNow(this.#caller, this.#caller.wait(options))
  }

  async block(height: number, options: WaitOptions = {}): Promise<Block> {
    return (await onDemand()).block(this.#caller, height, options)
  }

  /** Every change to one row, oldest first. */
  history<Value = unknown>(contract: string, table: string, key: Key, options: HistoryOptions = {}): History<Value> {
    return history(this.#caller, [contract, table, key], options)
  }

  /** The sealed events that you may read, in order. Give the contract's type to have them typed. */
  events<C extends AnyContract = never>(
    options: EventOptions = {},
  ): AsyncGenerator<[C] extends [never] ? LedgerEvent : EventOf<C>, void> {
    return stream(this.#caller, 'events', eventsOf, options) as never
  }

  /** Sealed writes, in order. */
  changes(options: ChangeOptions = {}): AsyncGenerator<Change, void> {
    return stream(this.#caller, 'changes', changesOf, options)
  }

  /** Makes a value for a `t.secret` field. */
  async encrypt<T>(value: T, options: EncryptOptions): Promise<Secret<T>> {
    return (await secrets()).encrypt(this.#caller, value, options)
  }

  async decrypt<T>(secret: Secret<T>, options: DecryptOptions = {}): Promise<T> {
    return (await secrets()).decrypt(this.#caller, secret, options)
  }

  /** The same secret, which `to` can read as well. You must be able to read it, and to store it in the old one's place. */
  async share<T>(secret: Secret<T>, options: ShareOptions): Promise<Secret<T>> {
    return (await secrets()).share(this.#caller, secret, options)
  }

  /** Ends its reads, and gives its transactions up to two seconds. Once every ledger is closed, the process can exit. */
  close(): Promise<void> {
    return this.#caller.close()
  }

  #builtIn<T>(method: string, args: object, options: WaitOptions): Promise<T> {
    return query(this.#caller, encodeCall({ contract: LEDGER, method, args }), this.#caller.wait(options)) as Promise<T>
  }
}
