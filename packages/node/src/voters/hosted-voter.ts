import type { Voter } from '@psephos/contract'
import type { Logger } from '@psephos/protocol'
import type { Definition } from './messages.js'
import { VOTER_LIMITS, VoterThread, type ThreadOptions } from './voter-thread.js'

/** A voter as the executor asks it. After a fault it rejects every call, until its module has been loaded afresh. */
export class HostedVoter implements Voter {
  readonly name: string
  readonly governs: readonly string[]
  readonly timeoutMs: number
  #thread!: VoterThread
  #reloadTimer: NodeJS.Timeout | undefined
  #isStopped = false

  static async load(path: string, log: Logger, options: ThreadOptions = {}): Promise<HostedVoter> {
    const thread = new VoterThread(path, options)
    const voter = new HostedVoter(path, await thread.loaded, log, options)
    voter.#adopt(thread)
    return voter
  }

  private constructor(
    readonly path: string,
    definition: Definition,
    private readonly log: Logger,
    private readonly options: ThreadOptions,
  ) {
    ;({ name: this.name, governs: this.governs, timeoutMs: this.timeoutMs } = definition)
  }

  get fault(): Error | undefined {
    return this.#thread.fault
  }

  readonly check: VoterThread['check'] = (tx, ctx) => this.#thread.check(tx, ctx)

  stop(): Promise<void> {
    this.#isStopped = true
    clearTimeout(this.#reloadTimer)
    return this.#thread.stop()
  }

  #adopt(thread: VoterThread): void {
    this.#thread = thread
    void thread.failed.then((error) => this.#reloadLater(error))
  }

  #reloadLater(err: Error): void {
    if (this.#isStopped) return
    const { reloadMs } = this.options.limits ?? VOTER_LIMITS
    const advice = `VOTER_FAILED: every call that it governs is rejected until it is loaded again, in ${reloadMs / 1000} s`
    this.log.warn({ code: 'VOTER_FAILED', voter: this.name, file: this.path, err }, advice)
    this.#reloadTimer = setTimeout(() => void this.#reload().catch((error) => this.#reloadLater(error)), reloadMs)
  }

  async #reload(): Promise<void> {
    const thread = new VoterThread(this.path, this.options)
    const { governs } = await thread.loaded
    if (this.#isStopped || governs.join() !== this.governs.join()) {
      await thread.stop()
      throw new Error('its file now governs other contracts, which takes a restart of the node')
    }
    this.#adopt(thread)
    if (!thread.fault) this.log.info({ voter: this.name, file: this.path }, 'a voter was loaded again')
  }
}
