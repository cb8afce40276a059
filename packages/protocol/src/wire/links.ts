import type { Hex } from '@psephos/core'
import type { Link } from '../host.js'

/** The open links, by the key at their other end. */
export class Links {
  readonly #byKey = new Map<Hex, Link[]>()

  add(link: Link): void {
    if (link.remoteKey) this.#byKey.set(link.remoteKey, [...(this.#byKey.get(link.remoteKey) ?? []), link])
  }

  remove(link: Link): void {
    if (!link.remoteKey) return
    const others = this.#byKey.get(link.remoteKey)?.filter((other) => other !== link) ?? []
    if (others.length > 0) this.#byKey.set(link.remoteKey, others)
    else this.#byKey.delete(link.remoteKey)
  }

  /** The newest, as an older one may lead to a process that has gone. */
  to(key: Hex): Link | undefined {
    return this.#byKey.get(key)?.at(-1)
  }
}
