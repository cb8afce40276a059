import { encodeValue, hashHex, LEDGER, stateKeyOf, type Call, type Effects } from '@psephos/core'
import { prefixRange, type Cancel, type Clock, type Logger, type Replica } from '@psephos/protocol'
import { hasRetiredVersion, hasUnfinishedIndexes, RECORDS } from '@psephos/sandbox'
import type { Ledger, PsephosError } from '@psephos/sdk'

/** How long each node leaves a proposal to the one before it. */
const TURN_MS = 1000
/** How many more turns it leaves to each node while one is at work. They are counted, as that node may be stalling. */
const TURNS_AT_WORK = 10
const LONGEST_RETRY_MS = 60_000
const REASON_LENGTH = 1000
/** The state keys of the approved proposals start with this, and end with the id. */
const READY = stateKeyOf('_proposals', 'ready', '')
/** Takes the place of a proposal's id for the move off a retired execution version, which needs no one's approval. */
const UPGRADE = 'upgrade'

export interface EnactorOptions {
  /** Started. */
  replica: Replica
  clock: Pick<Clock, 'after'>
  log: Logger
  /** Connects to the committee as this node. It is called only when there is something to enact. */
  connect(): Promise<Ledger>
}

function worksOn({ contract, method, args }: Call, id: string): boolean {
  if (contract !== LEDGER) return false
  if (id.startsWith(RECORDS)) return method === 'backfill'
  return id === UPGRADE ? method === 'upgrade' : method === 'enact' && args === encodeValue({ id })
}

/**
 * Sends the transaction that enacts each approved proposal. Nodes take turns, so as a rule only one sends it; that it
 * takes effect once is up to the proposal's own state. They fill new indexes in the same way, with the state key of the
 * contract's record in place of a proposal's id.
 */
export class Enactor {
  /** By proposal: the timer for its next try, or nothing while a try is under way. */
  readonly #due = new Map<string, Cancel | undefined>()
  /** The records of the contracts whose backfill a row has held up. */
  readonly #blocked = new Set<string>()
  readonly #unwatch: () => void
  #stopped = false
  #connection: { ledger: Promise<Ledger>; users: number } | undefined

  constructor(private readonly options: EnactorOptions) {
    const { replica } = options
    this.#unwatch = replica.watch((event) => {
      if (event.type === 'decided') for (const effects of event.record.bundle?.effects ?? []) this.#notice(effects)
      // A node that catches up sees blocks, and no decisions.
      else if (event.type === 'block') for (const { effects } of event.transactions) this.#notice(effects)
    })
    for (const prefix of [READY, RECORDS]) {
      void replica.ledger.state
        .read((state) => state.scan(prefixRange(prefix)))
        .then((rows) => rows.forEach(([key]) => this.#noticeKey(key)))
    }
    this.#track(UPGRADE)
  }

  get blockedBackfills(): number {
    return [...this.#blocked].filter((key) => this.#isReady(key)).length
  }

  async stop(): Promise<void> {
    this.#stopped = true
    this.#unwatch()
    for (const cancel of this.#due.values()) cancel?.()
    await this.#disconnect()
  }

  #notice({ writes }: Effects): void {
    for (const [key] of writes) this.#noticeKey(key)
  }

  #noticeKey(key: string): void {
    if (key.startsWith(READY)) this.#track(key.slice(READY.length))
    else if (key.startsWith(RECORDS)) {
      this.#blocked.delete(key)
      // Whoever has taken a step keeps the turn.
      this.#cancel(key)
      this.#track(key)
    }
  }

  #isReady(id: string): boolean {
    const state = this.options.replica.ledger.state.at()
    if (id.startsWith(RECORDS)) return hasUnfinishedIndexes(state.get(id)!)
    return id === UPGRADE ? hasRetiredVersion(state) : state.get(READY + id) !== undefined
  }

  #track(id: string): void {
    if (this.#isReady(id)) {
      if (!this.#due.has(id)) this.#schedule(id, 0)
    } else this.#cancel(id)
  }

  /** A try that is under way goes on. */
  #cancel(id: string): void {
    const cancel = this.#due.get(id)
    if (!cancel) return
    cancel()
    this.#due.delete(id)
  }

  /** Each proposal has its own order of nodes. Those that this node cannot reach lose their turn. */
  #schedule(id: string, tries: number): void {
    if (this.#stopped) return
    const { replica } = this.options
    const placeOf = (key: string) => hashHex(`enactor ${id}${key}`)
    const ahead = replica
      .status()
      .peers.filter(({ key, connected }) => connected && placeOf(key) < placeOf(replica.key))
    const delayMs = ahead.length * TURN_MS + Math.min((2 ** tries - 1) * TURN_MS, LONGEST_RETRY_MS)
    const wait = (ms: number, turnsLeft: number): void => {
      const cancel = this.options.clock.after(ms, () => {
        if (turnsLeft > 0 && this.#isUnderWay(id)) wait(TURN_MS, turnsLeft - 1)
        else void this.#takeTurn(id, tries)
      })
      this.#due.set(id, cancel)
    }
    wait(delayMs, (ahead.length + 1) * TURNS_AT_WORK)
  }

  /** Whether another node has an attempt at it above the seal. One that aborted counts, since a retry follows. */
  #isUnderWay(id: string): boolean {
    const { attempts, committee, key } = this.options.replica.ledger
    for (const { intent } of [...attempts.all()].flatMap(({ contents }) => contents?.attempt.intents ?? [])) {
      const { caller, calls } = intent
      if (caller !== key && committee.memberOf(caller) && calls.some((call) => worksOn(call, id))) return true
    }
    return false
  }

  async #takeTurn(id: string, tries: number): Promise<void> {
    const { replica, log } = this.options
    this.#due.set(id, undefined)
    let isVotedDown = false
    try {
      const isMember = replica.ledger.committee.memberOf(replica.key) !== undefined
      if (isMember && this.#isReady(id)) isVotedDown = await this.#connected((ledger) => this.#enact(ledger, id))
    } catch (error) {
      if (this.#stopped) return
      const problem = (error as Error).message
      if (this.#isReady(id)) log.warn({ proposal: id, problem }, 'could not enact a proposal; trying again')
    }
    if (this.#stopped) return
    if (!isVotedDown && this.#isReady(id)) this.#schedule(id, tries + 1)
    else this.#due.delete(id)
  }

  /** True if members voted it down. This node then says so and tries no more: f + 1 such reports end the proposal. */
  async #enact(ledger: Ledger, id: string): Promise<boolean> {
    if (id.startsWith(RECORDS)) return this.#backfill(ledger, id)
    if (id === UPGRADE) {
      const receipt = await ledger.contract('_ledger').upgrade({})
      this.options.log.info({ transaction: receipt.id }, "moved the ledger to this release's execution version")
      return false
    }
    try {
      const receipt = await ledger.contract('_ledger').enact({ id })
      this.options.log.info({ proposal: id, transaction: receipt.id }, 'settled an approved proposal')
      return false
    } catch (error) {
      const { code, reasons = {} } = error as PsephosError
      if (code !== 'POLICY_REJECTED') throw error
      const objections = Object.entries(reasons).map(([member, reason]) => `${member}: ${reason}`)
      const reason = `members voted against it (${objections.join('; ')})`.slice(0, REASON_LENGTH).toWellFormed()
      await ledger.contract('_proposals').reportRefusal({ id, reason })
      return true
    }
  }

  /** True if a row holds an index up. Trying again is of no use until someone has mended it, and taken a step. */
  async #backfill(ledger: Ledger, key: string): Promise<boolean> {
    try {
      await ledger.contracts.backfill()
      return false
    } catch (error) {
      const { code, message: problem } = error as PsephosError
      if (code !== 'CONTRACT_FAILED') throw error
      this.#blocked.add(key)
      this.options.log.warn(
        { code: 'INDEX_BLOCKED', problem },
        'INDEX_BLOCKED: mend the row, then call _ledger.backfill',
      )
      return true
    }
  }

  async #connected<T>(work: (ledger: Ledger) => Promise<T>): Promise<T> {
    const connection = (this.#connection ??= { ledger: this.options.connect(), users: 0 })
    connection.users++
    try {
      return await work(await connection.ledger)
    } finally {
      if (--connection.users === 0 && connection === this.#connection) await this.#disconnect()
    }
  }

  async #disconnect(): Promise<void> {
    const ledger = this.#connection?.ledger.catch(() => undefined)
    this.#connection = undefined
    await (await ledger)?.close()
  }
}
