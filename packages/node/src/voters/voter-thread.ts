import { Worker } from 'node:worker_threads'
import type { Vote, Voter, VoterContext } from '@psephos/contract'
import { NodeError } from '../node-error.js'
import type { Definition, FromThread, ToThread } from './messages.js'

/** The build puts it beside this module. */
const SCRIPT = new URL('./voter-thread.js', import.meta.url)

/** docs/limits.md explains each. */
export const VOTER_LIMITS = { loadMs: 60_000, stuckMs: 10_000, heapMb: 1024, reloadMs: 60_000 }

export interface ThreadOptions {
  script?: URL
  limits?: typeof VOTER_LIMITS
}

/** One life of a voter's module, in a thread that it may crash, end or block with no harm to the node. */
export class VoterThread {
  readonly loaded: Promise<Definition>
  /** Resolves at its first fault. It answers no call after that, as its state may be half made. */
  readonly failed: Promise<Error>
  fault: Error | undefined
  readonly #worker: Worker
  readonly #stuckMs: number
  readonly #calls = new Map<number, { resolve(vote: Vote): void; reject(error: Error): void }>()
  #lastCall = 0
  #onFault!: (error: Error) => void

  constructor(path: string, { script = SCRIPT, limits = VOTER_LIMITS }: ThreadOptions) {
    this.#stuckMs = limits.stuckMs
    this.failed = new Promise((resolve) => (this.#onFault = resolve))
    this.#worker = new Worker(script, { workerData: path, resourceLimits: { maxOldGenerationSizeMb: limits.heapMb } })
      .on('message', (message: FromThread) => this.#receive(message))
      .on('error', (error) => this.#fail(error))
      .on('exit', (code) => this.#fail(new Error(`it exited with code ${code}`)))
    this.loaded = this.#load(path, limits.loadMs)
    // A fault while it loads does not end it at once, for the node must still learn what it governs.
    void Promise.allSettled([this.loaded, this.failed]).then(() => this.stop())
  }

  check(tx: Parameters<Voter['check']>[0], { signal, ...ctx }: VoterContext): Promise<Vote> {
    if (this.fault) return Promise.reject(this.fault)
    const call = ++this.#lastCall
    signal.addEventListener('abort', () => this.#abort(call))
    return new Promise((resolve, reject) => {
      this.#post({ type: 'check', call, tx, ctx })
      this.#calls.set(call, { resolve, reject })
    })
  }

  async stop(): Promise<void> {
    await this.#worker.terminate()
  }

  #load(path: string, loadMs: number): Promise<Definition> {
    let timer: NodeJS.Timeout
    return new Promise<Definition>((resolve, reject) => {
      const refuse = (problem: string): void => reject(new NodeError('INVALID_FOLDER', `the voter ${path} ${problem}`))
      timer = setTimeout(refuse, loadMs, `does not load within ${loadMs / 1000} s`)
      this.#worker.on('exit', () => refuse(`does not load: ${this.fault!.message}`))
      this.#worker.on('message', (message: FromThread) => {
        if (message.type === 'loaded') resolve(message.definition)
        if (message.type === 'unloadable') refuse(message.problem)
      })
    })
      .finally(() => clearTimeout(timer))
      .catch((error: Error) => {
        this.#fail(error)
        throw error
      })
  }

  #post(message: ToThread): void {
    this.#worker.postMessage(message)
  }

  #abort(call: number): void {
    this.#post({ type: 'abort', call })
    const stuck = (): Error => new Error(`it has blocked its thread for ${this.#stuckMs / 1000} s`)
    // If it is this thread that was held up, the reply is waiting, and is read before an immediate.
    setTimeout(setImmediate, this.#stuckMs, () => this.#calls.has(call) && this.#fail(stuck())).unref()
  }

  #receive(message: FromThread): void {
    if (message.type === 'strayed') return this.#fail(message.error)
    if (!('call' in message)) return
    const waiting = this.#calls.get(message.call)
    this.#calls.delete(message.call)
    if (message.type === 'answered') waiting?.resolve(message.vote as Vote)
    else waiting?.reject(message.error)
  }

  #fail(error: Error): void {
    this.#onFault((this.fault ??= error))
    for (const { reject } of this.#calls.values()) reject(this.fault)
    this.#calls.clear()
  }
}
