import { Batch, keyOf, LIMITS, type Hex, type KeyPair, type Signed, type Statement, type Verifier } from '@psephos/core'
import type { Link } from '../host.js'
import { roughLength } from './lengths.js'
import { encodeFrame, type Message } from './messages.js'

/** Frames are split to stay under this many characters where they can, well inside `LIMITS.frameBytes`. */
const FRAME_LENGTH = 2 * 1024 * 1024

/** What one step says: everything under one signature, and one frame for each link. */
export class Outbox {
  readonly key: Hex
  #batches: Batch[] = []
  #messages = new Map<Link, Message[]>()

  constructor(
    private readonly keyPair: KeyPair,
    private readonly verifier: Verifier,
    /** Called whenever there is something to flush. */
    private readonly wake: () => void,
  ) {
    this.key = keyOf(keyPair)
  }

  sign<S extends Statement>(statement: S, epoch: number): Signed<S['type']> {
    let batch = this.#batches.at(-1)
    if (batch?.signature.epoch !== epoch || batch.size === LIMITS.batchSize) {
      this.#batches.push((batch = new Batch(this.verifier.network, this.key, epoch)))
      this.wake()
    }
    return batch.add(statement)
  }

  send(link: Link | undefined, message: Message): void {
    if (!link) return
    const queued = this.#messages.get(link)
    if (queued) queued.push(message)
    else {
      this.#messages.set(link, [message])
      this.wake()
    }
  }

  /** Signs and encodes all that is queued. The caller sends the frames once it may. */
  take(): (() => void) | undefined {
    for (const batch of this.#batches) {
      batch.finish(this.keyPair.sign(batch.close()))
      this.verifier.remember(batch.signature)
    }
    this.#batches = []
    if (this.#messages.size === 0) return undefined

    const encoded: [Link, string[]][] = []
    let last: { messages: Message[]; frames: string[] } | undefined
    for (const [link, messages] of this.#messages) {
      // A broadcast is encoded once.
      if (!last || !isSameList(last.messages, messages)) last = { messages, frames: framesOf(messages) }
      encoded.push([link, last.frames])
    }
    this.#messages = new Map()
    return () => {
      for (const [link, frames] of encoded) for (const frame of frames) link.send(frame)
    }
  }
}

function isSameList(a: Message[], b: Message[]): boolean {
  return a.length === b.length && a.every((message, index) => message === b[index])
}

function framesOf(messages: Message[]): string[] {
  const frames: string[] = []
  for (let from = 0; from < messages.length;) {
    let count = 0
    for (let length = 0; from + count < messages.length && length < FRAME_LENGTH; count++) {
      length += roughLength(messages[from + count]!)
    }
    frames.push(...split(messages.slice(from, from + count)))
    from += count
  }
  return frames
}

function split(messages: Message[]): string[] {
  const frame = encodeFrame(messages)
  if (frame.length <= 2 * FRAME_LENGTH || messages.length === 1) return [frame]
  const half = messages.length >> 1
  return [...split(messages.slice(0, half)), ...split(messages.slice(half))]
}
