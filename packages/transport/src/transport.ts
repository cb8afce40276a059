import type { Connection, Libp2p, Stream } from '@libp2p/interface'
import { keyOf, keyPairFromSeed, randomBytes, type Hex, type KeyPair, type Member } from '@psephos/core'
import type { LinkListener } from '@psephos/protocol'
import { Dialer, type DialerHost, type PeerState } from './dialer.js'
import { TRANSPORT_LIMITS, type TransportLimits } from './limits.js'
import { StreamLink, type LinkOwner } from './link.js'
import { createStack } from './stack.js'
import { outdatedClients, PEER_IS_OUTDATED, protocolOf } from './versions.js'

export interface TransportOptions {
  /** The genesis hash. Both ends of a link must name the same one. */
  network: Hex
  listener: LinkListener
  /** The node key. A client leaves it out, and gets a random identity. */
  key?: KeyPair
  /** Multiaddrs. A client leaves it out, and only dials. */
  listen?: readonly string[]
  /** Called when a member is reached, and when it first cannot be. */
  onPeer?(state: PeerState): void
  limits?: Partial<TransportLimits>
}

export interface Transport {
  /** Where it listens, with the ports that were chosen. */
  readonly addresses: string[]
  readonly linkCount: number
  /** Keeps a link open to each of these members, itself excepted, and to no earlier ones. */
  setPeers(members: readonly Member[]): void
  peers(): PeerState[]
  /** Sends what is queued, waiting at most half a second, and leaves nothing that keeps the process alive. */
  close(): Promise<void>
}

export async function openTransport(options: TransportOptions): Promise<Transport> {
  const key = options.key ?? keyPairFromSeed(randomBytes(32))
  const limits = { ...TRANSPORT_LIMITS, ...options.limits }
  const libp2p = await createStack(key, options.listen ?? [], limits)
  const transport = new Libp2pTransport(libp2p, limits, keyOf(key), options)
  await transport.start()
  return transport
}

class Libp2pTransport implements Transport, LinkOwner, DialerHost {
  readonly protocol: string
  readonly oldProtocol: string
  readonly #links = new Map<StreamLink, LinkListener>()
  readonly #linked = new WeakSet<Connection>()
  readonly #dialers = new Map<Hex, Dialer>()
  /** Links that others opened, members' excepted. They share one budget of memory. */
  readonly #callers = new Set<StreamLink>()
  #callersBytes = 0
  #heartbeat: NodeJS.Timeout | undefined

  constructor(
    readonly libp2p: Libp2p,
    readonly limits: TransportLimits,
    private readonly ownKey: Hex,
    private readonly options: TransportOptions,
  ) {
    this.protocol = protocolOf(2, options.network)
    this.oldProtocol = protocolOf(1, options.network)
  }

  async start(): Promise<void> {
    if (this.options.listen?.length) await this.#accept()
    await this.libp2p.start()
    const { heartbeatMs, memberPatience, callerPatience } = this.limits
    this.#heartbeat = setInterval(() => {
      for (const link of this.#links.keys()) link.beat(this.#isCaller(link) ? callerPatience : memberPatience)
    }, heartbeatMs)
  }

  get addresses(): string[] {
    return this.libp2p.getMultiaddrs().map((address) => address.toString().replace(/\/p2p\/\w+$/, ''))
  }

  get linkCount(): number {
    return this.#links.size
  }

  setPeers(members: readonly Member[]): void {
    const wanted = new Map(members.filter(({ key }) => key !== this.ownKey).map((member) => [member.key, member]))
    for (const [key, dialer] of this.#dialers) {
      if (wanted.has(key)) continue
      this.#dialers.delete(key)
      dialer.stop()
      dialer.link?.close('no longer a member')
    }
    for (const [key, member] of wanted) {
      const dialer = this.#dialers.get(key)
      if (dialer) dialer.member = member
      else if (this.#heartbeat) this.#dialers.set(key, new Dialer(member, this))
    }
  }

  peers(): PeerState[] {
    return [...this.#dialers.values()].map(({ state }) => state)
  }

  async close(): Promise<void> {
    clearInterval(this.#heartbeat)
    this.#heartbeat = undefined
    for (const dialer of this.#dialers.values()) dialer.stop()
    // libp2p may wait on a timer that keeps no process alive. A script would then end in the middle of `await close()`.
    const keepAlive = setInterval(() => {}, this.limits.heartbeatMs)
    try {
      await this.libp2p.stop()
    } finally {
      clearInterval(keepAlive)
    }
    for (const link of this.#links.keys()) link.close('closed')
  }

  adopt(stream: Stream, connection: Connection): StreamLink {
    const link = new StreamLink(stream, connection, this)
    const listener = stream.protocol === this.protocol ? this.options.listener : outdatedClients
    this.#links.set(link, listener)
    if (this.#isCaller(link)) this.#callers.add(link)
    listener.opened(link)
    return link
  }

  changed(state: PeerState): void {
    if (this.options.listen?.length) void this.#reviewOldProtocol()
    this.options.onPeer?.(state)
  }

  received(link: StreamLink, frame: string): void {
    this.#links.get(link)?.received(link, frame)
  }

  resized(link: StreamLink, changeBytes: number): void {
    if (!this.#callers.has(link)) return
    this.#callersBytes += changeBytes
    if (changeBytes <= 0 || this.#callersBytes <= this.limits.callersBytes) return
    const largest = [...this.#callers].reduce((one, other) => (other.heldBytes > one.heldBytes ? other : one))
    largest.close('it holds too much memory')
  }

  closed(link: StreamLink, reason: string): void {
    const listener = this.#links.get(link)
    this.#links.delete(link)
    this.#callers.delete(link)
    listener?.closed(link)
    const dialer = this.#dialers.get(link.remoteKey)
    if (dialer?.link === link) dialer.lost(reason)
  }

  #isCaller(link: StreamLink): boolean {
    return link.inbound && !this.#dialers.has(link.remoteKey)
  }

  async #accept(): Promise<void> {
    this.libp2p.addEventListener('connection:open', ({ detail: connection }) => {
      if (connection.direction !== 'inbound') return
      const expire = (): unknown => this.#linked.has(connection) || connection.abort(new Error('it opened no stream'))
      const timer = setTimeout(expire, this.limits.handshakeMs).unref()
      connection.addEventListener('close', () => clearTimeout(timer))
    })
    await this.libp2p.handle(this.protocol, this.#take)
    await this.#reviewOldProtocol()
  }

  /**
   * Version 1 is answered only to tell clients to upgrade. A node of that version would take the answer for a working
   * link, so while a member runs one it is not offered, and that node says that the versions differ.
   */
  #reviewOldProtocol(): Promise<void> {
    const isMemberOutdated = this.peers().some(({ problem }) => problem?.endsWith(PEER_IS_OUTDATED))
    if (isMemberOutdated === !this.libp2p.getProtocols().includes(this.oldProtocol)) return Promise.resolve()
    return isMemberOutdated ? this.libp2p.unhandle(this.oldProtocol) : this.libp2p.handle(this.oldProtocol, this.#take)
  }

  readonly #take = (stream: Stream, connection: Connection): void => {
    if (connection.direction !== 'inbound' || this.#linked.has(connection) || stream.status !== 'open') {
      return connection.abort(new Error('a connection carries one stream, opened by the side that dialled'))
    }
    this.#linked.add(connection)
    const link = this.adopt(stream, connection)
    if (stream.protocol === this.oldProtocol && !this.#isCaller(link)) link.close(PEER_IS_OUTDATED)
  }
}
