import { Worker } from 'node:worker_threads'
import type { GoodSignature } from '@psephos/core'
import type { Link, LinkListener, Replica } from '@psephos/protocol'

/** About eight transfers. For fewer, the trip to the thread costs more than it saves. */
const SHORTEST_FRAME = 8 * 1024
/** The most that waits for the thread: some 2,000 checks, which bounds how long one caller can delay another. */
const WAITING_LENGTH = 1024 * 1024

interface Waiting {
  link: Link
  /** The one that the thread has, then those that came behind it. */
  frames: string[]
  /** It counts until the thread answers, even if the frames have gone on without waiting. */
  length: number
}

/**
 * Has a second thread check the signatures in callers' large frames, while the replica works on earlier ones. The
 * replica asks its verifier for each signature all the same, and finds the answer remembered.
 */
export class Prechecker implements LinkListener {
  #thread: Worker | undefined
  readonly #queue: Waiting[] = []
  #waitingLength = 0

  constructor(
    private readonly inner: LinkListener,
    private readonly replica: Pick<Replica, 'ledger' | 'isWelcomeCaller' | 'rememberSignature'>,
    private readonly entry: URL,
  ) {}

  opened(link: Link): void {
    this.inner.opened(link)
  }

  received(link: Link, frame: string): void {
    const fits = this.#waitingLength + frame.length <= WAITING_LENGTH
    const isWorthIt = frame.length >= SHORTEST_FRAME && this.replica.isWelcomeCaller(link)
    if (fits && isWorthIt) {
      this.#queue.push({ link, frames: [], length: 0 })
      ;(this.#thread ??= this.#start()).postMessage(frame)
    }
    // A link's frames stay in order.
    const waiting = fits && this.#queue.findLast((other) => other.link === link)
    if (!waiting) {
      this.#releaseAll(link)
      return this.inner.received(link, frame)
    }
    waiting.frames.push(frame)
    waiting.length += frame.length
    this.#waitingLength += frame.length
  }

  closed(link: Link): void {
    this.#releaseAll(link)
    this.inner.closed(link)
  }

  async stop(): Promise<void> {
    await this.#thread?.terminate()
  }

  #start(): Worker {
    const options = { workerData: this.replica.ledger.network, resourceLimits: { maxYoungGenerationSizeMb: 4 } }
    return new Worker(this.entry, options).on('message', (good: GoodSignature[]) => {
      for (const signature of good) this.replica.rememberSignature(signature)
      const waiting = this.#queue.shift()!
      this.#waitingLength -= waiting.length
      this.#release(waiting)
    })
  }

  #releaseAll(link: Link): void {
    for (const waiting of this.#queue) if (waiting.link === link) this.#release(waiting)
  }

  #release({ link, frames }: Waiting): void {
    for (const frame of frames.splice(0)) this.inner.received(link, frame)
  }
}
