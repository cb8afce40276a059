import { idOf, transactionIdsOf, type Attempt, type Hash, type Hex } from '@psephos/core'
import { decodeFrame, type MessageOf } from '@psephos/protocol'
import { decodeBody } from '../../../packages/protocol/src/wire/body.js'
import type { Cluster } from '../cluster.js'

/** Writes down which transactions each attempt of one correct client held, read from its frames. */
export class AttemptLog {
  readonly #texts = new Map<Hash, string>()
  readonly #bodies = new Map<Hash, readonly Hex[]>()
  #lastFrame = ''

  constructor(private readonly cluster: Cluster) {}

  hear(frame: string): void {
    if (frame === this.#lastFrame) return
    for (const message of decodeFrame((this.#lastFrame = frame))) {
      if (message.type === 'attempt') this.#note(idOf(message.attempt), this.#idsOf(message.attempt))
      else if (message.type === 'piece') this.#addPiece(message)
      else if (message.type === 'stamp') {
        const ids = message.parts.flatMap(([body, from, count]) => this.#bodies.get(body)!.slice(from, from + count))
        this.#note(message.byDriver.statement.attempt, ids)
      }
    }
  }

  #addPiece({ body, length, from, text }: MessageOf<'piece'>): void {
    if (this.#bodies.has(body)) return
    const before = this.#texts.get(body) ?? ''
    const after = before + text.slice(before.length - from)
    this.#texts.set(body, after)
    if (after.length === length) this.#bodies.set(body, this.#idsOf(decodeBody(after)))
  }

  #idsOf(bundle: Pick<Attempt, 'intents'>): readonly Hex[] {
    return transactionIdsOf(this.cluster.id, bundle)
  }

  #note(id: string, ids: readonly Hex[]): void {
    const { attempts } = this.cluster.history
    if (!attempts.findLast((known) => known.id === id)) attempts.push({ id, ids })
  }
}
