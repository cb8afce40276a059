import {
  randomBytes,
  Recent,
  type EpochMark,
  type Genesis,
  type Hex,
  type KeyPair,
  type Member,
  type Signer,
  type Verify,
  type Watermark,
} from '@psephos/core'
import { Client, type Cancel, type Clock, type Operation } from '@psephos/protocol'
import { invalidArgument, type PsephosError } from '../error.js'
import type { Profile } from '../profile.js'
import type { Connect, Connector } from './connector.js'

export interface ConnectionOptions {
  /** The genesis hash. */
  network: Hex
  clock: Clock
  /** If it is not `clock`, which times callers' waits. */
  driverClock?: Clock
  /** The driver's key. */
  key: KeyPair
  connect: Connect
  /** Its gateways are a profile's, and so any member's. */
  isByAnyGateway?: boolean | undefined
  verify?: Verify
  /** The latest epoch that the profile has seen. */
  since?: EpochMark | undefined
  /** Called for each epoch whose members have shown that they are in office. */
  onEpoch?(epoch: EpochMark | undefined): void
  /** The connection to a linked shard, on the same `clock`. A ledger joins it at once, and leaves it when closed. */
  toShard?(profile: Profile): Connection
  /** Called when the last ledger has left. */
  onClose?(): void
}

/** A transaction that this driver gave up on, or saw aborted. Members keep no lasting record of either. */
export interface Uncommitted {
  caller: Hex
  deadlineUs: number
  error: PsephosError
}

const STALL_MS = 3000
const REMEMBERED_UNCOMMITTED = 2000

/** One driver and its links, shared by any number of ledgers. */
export class Connection {
  readonly network: Hex
  readonly clock: Clock
  readonly client: Client
  readonly uncommitted = new Recent<Hex, Uncommitted>(REMEMBERED_UNCOMMITTED)
  /** Each with its start, oldest first. */
  readonly operations = new Map<Operation, number>()
  /** Resolves once the genesis and the members' time are known. */
  readonly ready: Promise<void>
  /** The latest seal that has been checked. */
  head: Watermark
  /** What a signer's next request must wait for, if anything. A test's clock uses it while it runs jobs. */
  holdBack: ((signer: Signer) => Promise<void> | undefined) | undefined
  /** Those that its ledgers have reached other shards by, by genesis hash. */
  readonly others = new Map<Hex, Connection>()
  #connector: Connector | undefined
  readonly #connecting: Promise<unknown>
  #cancelWatch: Cancel | undefined
  #ledgers = 0

  constructor(readonly options: ConnectionOptions) {
    const { network, clock, key } = options
    this.network = network
    this.clock = clock
    this.head = { height: 0, head: network, throughUs: 0 }
    let onReady!: () => void
    const ready = new Promise<void>((resolve) => (onReady = resolve))
    this.client = new Client({
      network,
      clock: options.driverClock ?? clock,
      key,
      random: pooledRandom(),
      onCommittee: ({ members }, genesis) => this.dial(members, genesis),
      since: options.since,
      onInOffice: ({ mark }) => options.onEpoch?.(mark),
      onReady,
      verify: options.verify,
    })
    this.#connecting = this.#connect()
    this.ready = this.#connecting.then(() => ready)
  }

  nowUs(): number {
    return this.client.nowUs()
  }

  sleep(delayMs: number): Promise<void> {
    return new Promise((resolve) => this.clock.after(delayMs, resolve))
  }

  /** What is known of why members cannot be reached, to end a message with. */
  problems(): string {
    const { reachable, missing, needed } = this.client.reach
    let routes = this.#connector?.problems?.() ?? []
    // Then the route works, and it is those members that do not.
    if (reachable.length > 0 && reachable.length < needed)
      routes = missing.map((name) => routes.find((one) => one.startsWith(`${name}:`)) ?? `${name}: no answer`)
    const problems = [this.client.doubt ?? [], routes].flat()
    return problems.length === 0 ? '' : ` (${problems.slice(0, 6).join('; ')})`
  }

  get isRefused(): boolean {
    return this.#connector?.isRefused?.() ?? false
  }

  /** It says only where to ask: the client checks whatever it hears. */
  dial(members: readonly Member[], genesis: Genesis): Promise<void> {
    return this.#connecting.then(() => this.#connector?.setMembers?.(members, genesis))
  }

  toShard(profile: Profile): Connection {
    if (this.options.toShard) return this.options.toShard(profile)
    throw invalidArgument('shard', 'this connection reaches no other shard')
  }

  /** Both are ready. From now on it can check that shard's signatures. */
  meet(other: Connection): void {
    this.others.set(other.network, other)
    this.client.epochs.verifier.shards.set(other.network, other.client.epochs)
  }

  join(): void {
    this.#ledgers++
  }

  async leave(): Promise<void> {
    if (--this.#ledgers > 0) return
    this.options.onClose?.()
    this.client.close()
    await this.#connecting.catch(() => {})
    this.#cancelWatch?.()
    await this.#connector?.close()
  }

  async #connect(): Promise<void> {
    this.#connector = await this.options.connect(this.client)
    if (this.#connector.stalled) this.#watch()
  }

  #watch(sinceUs = this.clock.monotonicUs()): void {
    this.#cancelWatch = this.clock.after(STALL_MS / 6, () => {
      const nowUs = this.clock.monotonicUs()
      const [oldestUs = this.client.isReady ? nowUs : 0] = this.operations.values()
      const isStalled = nowUs - Math.max(oldestUs, sinceUs, this.client.progressUs) > STALL_MS * 1000
      if (isStalled) this.#connector!.stalled!()
      this.#watch(isStalled ? nowUs : sinceUs)
    })
  }
}

/** Each call to the system's generator costs microseconds, however few bytes it gives. */
function pooledRandom(): (length: number) => Uint8Array {
  let pool: Uint8Array = new Uint8Array()
  let used = 0
  return (length) => {
    if (used + length > pool.length) [pool, used] = [randomBytes(Math.max(length, 4096)), 0]
    return pool.subarray(used, (used += length))
  }
}
