import type { Hex } from '@psephos/core'
import type { Clock, Link, LinkListener } from '@psephos/protocol'

export interface Endpoint {
  /** A client has none. */
  key?: Hex
  listener: LinkListener
}

/** Opens a link between two parties in this process, and gives what closes it. */
function open(clock: Pick<Clock, 'defer'>, a: Endpoint, b: Endpoint): () => void {
  let isOpen = true
  const linkTo = (far: Endpoint, back: () => Link): Link => ({
    remoteKey: far.key,
    send: (frame) => clock.defer(() => isOpen && far.listener.received(back(), frame)),
  })
  const toB: Link = linkTo(b, () => toA)
  const toA: Link = linkTo(a, () => toB)
  a.listener.opened(toB)
  b.listener.opened(toA)
  return () => {
    isOpen = false
    a.listener.closed(toB)
    b.listener.closed(toA)
  }
}

interface Pair {
  readonly ends: [Endpoint, Endpoint]
  close?: () => void
}

/** Every link of a test ledger. Each is open while neither of its ends is down. */
export class Links {
  readonly #pairs: Pair[] = []
  readonly #down = new Set<Hex | undefined>()

  constructor(private readonly clock: Pick<Clock, 'defer'>) {}

  join(a: Endpoint, b: Endpoint): void {
    this.#pairs.push({ ends: [a, b] })
    this.#review(this.#pairs.at(-1)!)
  }

  setDown(key: Hex, isDown: boolean): void {
    this.#down[isDown ? 'add' : 'delete'](key)
    for (const pair of this.#pairs) this.#review(pair)
  }

  #review(pair: Pair): void {
    if (pair.ends.some(({ key }) => this.#down.has(key))) {
      pair.close?.()
      pair.close = undefined
    } else pair.close ??= open(this.clock, ...pair.ends)
  }
}
