import type { StreamLink } from './link.js'

/** Memory that some links share. Past its limit, the one that holds the most is closed. */
export class Budget {
  readonly #links = new Set<StreamLink>()
  #heldBytes = 0

  constructor(private readonly limitBytes: number) {}

  add(link: StreamLink): void {
    this.#links.add(link)
    this.#heldBytes += link.heldBytes
  }

  remove(link: StreamLink): void {
    if (this.#links.delete(link)) this.#heldBytes -= link.heldBytes
  }

  resized(link: StreamLink, changeBytes: number): void {
    if (!this.#links.has(link)) return
    this.#heldBytes += changeBytes
    if (changeBytes <= 0 || this.#heldBytes <= this.limitBytes) return
    const largest = [...this.#links].reduce((one, other) => (other.heldBytes > one.heldBytes ? other : one))
    largest.close('it holds too much memory')
  }
}
