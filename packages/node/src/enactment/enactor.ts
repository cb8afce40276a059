import { decodeKey, encodeValue, LEDGER, type Call } from '@psephos/core'
import { prefixRange, type Cancel, type Clock, type Logger, type Replica } from '@psephos/protocol'
import { describeRejection, JobRunner, placeInTurn, watchBuiltInWrites } from '@psephos/protocol/jobs'
import {
  hasRetiredVersion,
  hasStepsLeft,
  hasUnfinishedIndexes,
  isChecking,
  READY,
  RECORDS,
  UPGRADES,
  workAt,
} from '@psephos/sandbox'
import type { Ledger, PsephosError } from '@psephos/sdk'
import { objectionsIn, OwnConnection } from './own-connection.js'
import { upgradeRows } from './upgrade-rows.js'

/** How long each node leaves a proposal to the one before it. */
const TURN_MS = 1000
/** How many more turns it leaves to each node while one is at work. They are counted, as that node may be stalling. */
const TURNS_AT_WORK = 10
const LONGEST_RETRY_MS = 60_000
/** Takes the place of a proposal's id for the move off a retired execution version, which needs no one's approval. */
const UPGRADE = 'upgrade'

export interface EnactorOptions {
  /** Started. */
  replica: Replica
  clock: Pick<Clock, 'after'>
  /** For timers that may run for days, if the first clock would be kept awake by them. */
  idleClock?: Pick<Clock, 'after'>
  log: Logger
  /** Connects to the committee as this node. It is called only when there is something to enact. */
  connect(): Promise<Ledger>
}

function contractOf(key: string): string {
  return decodeKey(key.slice(UPGRADES.length)) as string
}

function worksOn({ contract, method, args }: Call, id: string): boolean {
  if (contract !== LEDGER) return false
  if (id.startsWith(RECORDS)) return method === 'backfill'
  if (id.startsWith(UPGRADES)) return method === 'upgradeRows' && args.includes(encodeValue(contractOf(id)))
  return id === UPGRADE ? method === 'upgrade' : method === 'enact' && args === encodeValue({ id })
}

/**
 * Sends the transaction that enacts each approved proposal. Nodes take turns, so as a rule only one sends it; that it
 * takes effect once is up to the proposal's own state. They fill new indexes and upgrade tables in the same way, with
 * the state key of that work in place of a proposal's id. Jobs are too many to take turns one by one, and have a runner.
 */
export class Enactor {
  /** By proposal: the timer for its next try, or nothing while a try is under way. */
  readonly #due = new Map<string, Cancel | undefined>()
  /** The records of the contracts whose backfill a row has held up. */
  readonly #blocked = new Set<string>()
  /** By the key of its work, the proposal that each contract's tables are being prepared for. */
  readonly #preparing = new Map<string, string>()
  readonly #connection: OwnConnection
  readonly #jobs: JobRunner
  readonly #unwatch: () => void
  #stopped = false

  constructor(private readonly options: EnactorOptions) {
    const { replica, clock, idleClock = clock, connect } = options
    const connection = (this.#connection = new OwnConnection(connect, idleClock))
    this.#jobs = new JobRunner({
      replica,
      clock: idleClock,
      prepare: () => connection.prepare(),
      send: (method, args, done) => void connection.sendForJob(method, args).then(done),
    })
    this.#unwatch = watchBuiltInWrites(replica, (key) => this.#noticeKey(key))
    for (const prefix of [UPGRADES, READY, RECORDS]) {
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
    this.#jobs.stop()
    await this.#connection.close()
  }

  #noticeKey(key: string): void {
    this.#jobs.notice(key)
    if (key.startsWith(READY)) {
      const id = key.slice(READY.length)
      this.#track(id)
      for (const [work, proposal] of this.#preparing) if (proposal === id) this.#track(work)
    } else if (key.startsWith(UPGRADES)) {
      const { proposal } = workAt(this.options.replica.ledger.state.at(), key)
      if (proposal === undefined) this.#preparing.delete(key)
      else {
        this.#preparing.set(key, proposal)
        this.#track(proposal)
      }
      this.#cancel(key)
      this.#track(key)
    } else if (key.startsWith(RECORDS)) {
      this.#blocked.delete(key)
      // Whoever has taken a step keeps the turn.
      this.#cancel(key)
      this.#track(key)
    }
  }

  #isReady(id: string): boolean {
    const state = this.options.replica.ledger.state.at()
    if (id.startsWith(RECORDS)) return hasUnfinishedIndexes(state.get(id)!)
    if (id.startsWith(UPGRADES)) return hasStepsLeft(state, workAt(state, id))
    if (id === UPGRADE) return hasRetiredVersion(state)
    const isWaiting = ([work, proposal]: [string, string]): boolean =>
      proposal === id && isChecking(workAt(state, work))
    return state.get(READY + id) !== undefined && ![...this.#preparing].some(isWaiting)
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
    const ahead = placeInTurn(id, replica.key, replica.status().peers)
    const delayMs = ahead * TURN_MS + Math.min((2 ** tries - 1) * TURN_MS, LONGEST_RETRY_MS)
    const wait = (ms: number, turnsLeft: number): void => {
      const cancel = this.options.clock.after(ms, () => {
        if (turnsLeft > 0 && this.#isUnderWay(id)) wait(TURN_MS, turnsLeft - 1)
        else void this.#takeTurn(id, tries)
      })
      this.#due.set(id, cancel)
    }
    wait(delayMs, (ahead + 1) * TURNS_AT_WORK)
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
      if (isMember && this.#isReady(id)) isVotedDown = await this.#connection.use((ledger) => this.#enact(ledger, id))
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
    if (id.startsWith(UPGRADES)) {
      await upgradeRows(ledger, contractOf(id), () => !this.#stopped)
      return false
    }
    if (id === UPGRADE) {
      const receipt = await ledger.contract('_ledger').upgrade({})
      this.options.log.info({ transaction: receipt.id }, "moved the ledger to this release's execution version")
      return false
    }
    try {
      const receipt = await ledger.contract('_ledger').enact({ id })
      const did = receipt.result?.isPreparing
        ? 'began to check the rows of an approved upgrade'
        : 'settled an approved proposal'
      this.options.log.info({ proposal: id, transaction: receipt.id }, did)
      return false
    } catch (error) {
      const reasons = objectionsIn(error)
      if (!reasons) throw error
      await ledger.contract('_proposals').reportRefusal({ id, reason: describeRejection(reasons) })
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
}
