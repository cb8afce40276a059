import type { Hex, Member } from '@psephos/core'
import type { Link, LinkListener } from '@psephos/protocol'
import { lengthOf, takePackets, upwardSchema, type Downward } from '@psephos/sdk/gateway/packets'
import { openTransport, type Transport } from '@psephos/transport'
import * as v from 'valibot'

const PART_OVERHEAD_BYTES = 256

export interface RelayOwner {
  resized(changeBytes: number): void
  closed(relay: Relay): void
}

/**
 * One client's links to the members. They have a random identity of their own, never the node's key, so a client
 * gains nothing by coming through a gateway. Frames pass unread.
 */
export class Relay implements LinkListener {
  readonly id = crypto.randomUUID()
  heldBytes = 0
  heardAtMs = performance.now()
  /** Set by whoever carries packets to the client. */
  onPackets: (() => void) | undefined
  readonly onClose = new Set<(reason: string) => void>()
  readonly #links = new Map<Hex, Link>()
  readonly #queue: Downward[] = []
  readonly #transport: Promise<Transport>
  readonly #parts: Uint8Array[] = []
  #partsBytes = 0
  #open = true

  constructor(
    readonly network: Hex,
    readonly address: string,
    private readonly owner: RelayOwner,
  ) {
    this.#transport = openTransport({ network, listener: this })
  }

  get hasPackets(): boolean {
    return this.#queue.length > 0
  }

  async setMembers(members: readonly Member[]): Promise<void> {
    const transport = await this.#transport
    if (this.#open) transport.setPeers(members)
  }

  /** Keeps a part of a message, and gives the bytes of all that are kept. */
  gather(part: Uint8Array): number {
    this.heardAtMs = performance.now()
    // A copy, since a small Buffer keeps its whole pool alive.
    this.#parts.push(new Uint8Array(part))
    this.#partsBytes += part.length
    this.resize(part.length + PART_OVERHEAD_BYTES)
    return this.#partsBytes
  }

  takeGathered(): string {
    this.resize(-this.#partsBytes - this.#parts.length * PART_OVERHEAD_BYTES)
    this.#partsBytes = 0
    return Buffer.concat(this.#parts.splice(0)).toString()
  }

  /** Whether the message was well formed. */
  forward(message: string): boolean {
    this.heardAtMs = performance.now()
    let packets
    try {
      packets = v.parse(upwardSchema, JSON.parse(message), { abortEarly: true })
    } catch {
      return false
    }
    for (const { to, frame } of packets) for (const member of new Set(to)) this.#links.get(member)?.send(frame)
    return true
  }

  /** The next message for the client. It counts as held until `release` is called. */
  take(): { message: string; release(): void } {
    const packets = takePackets(this.#queue)
    const bytes = packets.reduce((sum, packet) => sum + lengthOf(packet as object), 0)
    return { message: JSON.stringify(packets), release: () => this.resize(-bytes) }
  }

  async close(reason: string): Promise<void> {
    if (!this.#open) return
    this.resize(-this.heldBytes)
    this.#open = false
    this.#queue.length = 0
    this.owner.closed(this)
    for (const listener of this.onClose) listener(reason)
    await (await this.#transport).close()
  }

  opened(link: Link): void {
    this.#links.set(link.remoteKey!, link)
    this.#push({ type: 'opened', member: link.remoteKey! })
  }

  received(link: Link, frame: string): void {
    this.#push({ type: 'frame', member: link.remoteKey!, frame })
  }

  closed(link: Link): void {
    if (this.#links.get(link.remoteKey!) !== link) return
    this.#links.delete(link.remoteKey!)
    this.#push({ type: 'closed', member: link.remoteKey! })
  }

  #push(packet: Downward): void {
    if (!this.#open) return
    if (this.#queue.push(packet) === 1) setImmediate(() => this.hasPackets && this.onPackets?.())
    this.resize(lengthOf(packet as object))
  }

  resize(changeBytes: number): void {
    if (!this.#open) return
    this.heldBytes += changeBytes
    this.owner.resized(changeBytes)
  }
}
