import type { Hash } from '@psephos/core'
import type { Link } from '../host.js'
import { BODY_LENGTH } from '../wire/body.js'
import type { MessageOf } from '../wire/messages.js'

const UPLOADS_LENGTH = 2 * BODY_LENGTH
/** What a piece counts for besides its text. */
const PIECE_LENGTH = 100
const IDLE_US = 10_000_000

interface Upload {
  readonly name: Hash
  text: string
  weight: number
  heardUs: number
}

/** Bodies that have arrived in part, one for each link. No signature can be checked yet, so none is sure of its place. */
export class Uploads {
  length = 0
  readonly #byLink = new Map<Link, Upload>()

  /** Gives the body's text so far. A piece out of turn adds nothing. */
  add(link: Link, { body: name, from, text }: MessageOf<'piece'>, nowUs: number): string {
    if (this.#byLink.get(link)?.name !== name) this.end(link)
    const upload = this.#byLink.get(link) ?? { name, text: '', weight: 0, heardUs: nowUs }
    if (from !== upload.text.length || from + text.length > BODY_LENGTH) return upload.text
    this.#byLink.set(link, upload)
    upload.text += text
    upload.heardUs = nowUs
    upload.weight += PIECE_LENGTH + text.length
    this.length += PIECE_LENGTH + text.length
    while (this.length > UPLOADS_LENGTH)
      this.end([...this.#byLink].reduce((a, b) => (b[1].weight > a[1].weight ? b : a))[0])
    return this.#byLink.get(link)?.text ?? ''
  }

  end(link: Link): void {
    this.length -= this.#byLink.get(link)?.weight ?? 0
    this.#byLink.delete(link)
  }

  expire(nowUs: number): void {
    for (const [link, { heardUs }] of this.#byLink) if (heardUs + IDLE_US <= nowUs) this.end(link)
  }
}
