import type { Hex } from '@psephos/core'
import type { Clock, Link, LinkListener } from '@psephos/protocol'

export interface Endpoint {
  /** A client has none. */
  key?: Hex
  listener: LinkListener
}

/** Opens a link between two parties in this process. */
export function join(clock: Pick<Clock, 'defer'>, a: Endpoint, b: Endpoint): void {
  const linkTo = (far: Endpoint, back: () => Link): Link => ({
    remoteKey: far.key,
    send: (frame) => clock.defer(() => far.listener.received(back(), frame)),
  })
  const toB: Link = linkTo(b, () => toA)
  const toA: Link = linkTo(a, () => toB)
  a.listener.opened(toB)
  b.listener.opened(toA)
}
