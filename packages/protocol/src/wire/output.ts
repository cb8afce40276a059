import type { Link } from '../host.js'
import { roughLength } from './lengths.js'
import type { Message } from './messages.js'

const LINK_LENGTH = 32 * 1024 * 1024
const CALLERS_LENGTH = 128 * 1024 * 1024

/** Bounds what one step says, as a few bytes can ask for megabytes. Whoever goes unanswered asks again. */
export class Output {
  /** All that it has ever let through. */
  length = 0
  readonly #byLink = new Map<Link, number>()
  #callersLength = 0

  constructor(private readonly isMember: (link: Link) => boolean) {}

  hasRoom(link: Link): boolean {
    return (this.#byLink.get(link) ?? 0) < LINK_LENGTH && (this.#callersLength < CALLERS_LENGTH || this.isMember(link))
  }

  /** Whether the message may be sent. */
  take(link: Link, message: Message): boolean {
    if (!this.hasRoom(link)) return false
    const length = roughLength(message)
    this.length += length
    this.#byLink.set(link, (this.#byLink.get(link) ?? 0) + length)
    if (!this.isMember(link)) this.#callersLength += length
    return true
  }

  endStep(): void {
    this.#byLink.clear()
    this.#callersLength = 0
  }
}
