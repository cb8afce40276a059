import type { Connection, Libp2p, Stream } from '@libp2p/interface'
import { keyOf, keyPairFromSeed, randomBytes, type Hex, type KeyPair, type Member } from '@psephos/core'
import type { LinkListener, ShardPeers } from '@psephos/protocol'
import { Budget } from './budget.js'
import { Dialer, type DialerHost, type Peer, type PeerState } from './dialer.js'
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
  /** The same for the members of other shards, each of which is dialled under its own shard's protocol. */
  setShards(shards: readonly Omit<ShardPeers, 'genesis'>[]): void
  shardPeers(): PeerState[]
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

/** Whom a link is with. */
type Kind = 'members' | 'shards' | 'callers'

class Libp2pTransport implements Transport, LinkOwner, DialerHost {
  readonly protocol: string
  readonly oldProtocol: string
  readonly #links = new Map<StreamLink, LinkListener>()
  readonly #linked = new WeakSet<Connection>()
  /** By network and key, so that no shard can say where another's member is dialled. */
  readonly #dialers = { members: new Map<string, Dialer>(), shards: new Map<string, Dialer>() }
  readonly #budgets: Partial<Record<Kind, Budget>>
  #kinds = new Map<Hex, Kind>()
  #heartbeat: NodeJS.Timeout | undefined

  constructor(
    readonly libp2p: Libp2p,
    readonly limits: TransportLimits,
    private readonly ownKey: Hex,
    private readonly options: TransportOptions,
  ) {
    this.protocol = protocolOf(2, options.network)
    this.oldProtocol = protocolOf(1, options.network)
    this.#budgets = { shards: new Budget(limits.shardsBytes), callers: new Budget(limits.callersBytes) }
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
    const { network } = this.options
    this.#keepLinks(
      'members',
      members.map((member) => ({ ...member, network })),
    )
  }

  peers(): PeerState[] {
    return [...this.#dialers.members.values()].map(({ state }) => state)
  }

  setShards(shards: readonly Omit<ShardPeers, 'genesis'>[]): void {
    const peers = shards.flatMap(({ name: shard, network, members }) =>
      members.map((one) => ({ ...one, network, shard })),
    )
    this.#keepLinks('shards', peers)
  }

  shardPeers(): PeerState[] {
    return [...this.#dialers.shards.values()].map(({ state }) => state)
  }

  async close(): Promise<void> {
    clearInterval(this.#heartbeat)
    this.#heartbeat = undefined
    for (const dialer of this.#allDialers) dialer.stop()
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
    const listener = stream.protocol === this.oldProtocol ? outdatedClients : this.options.listener
    this.#links.set(link, listener)
    this.#budgetOf(link)?.add(link)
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
    this.#budgetOf(link)?.resized(link, changeBytes)
  }

  closed(link: StreamLink, reason: string): void {
    const listener = this.#links.get(link)
    this.#links.delete(link)
    this.#budgetOf(link)?.remove(link)
    listener?.closed(link)
    if (!link.inbound) this.#allDialers.find((dialer) => dialer.link === link)?.lost(reason)
  }

  get #allDialers(): Dialer[] {
    return [...this.#dialers.members.values(), ...this.#dialers.shards.values()]
  }

  #keepLinks(kind: 'members' | 'shards', peers: readonly Peer[]): void {
    const dialers = this.#dialers[kind]
    const wanted = new Map(
      peers.filter(({ key }) => key !== this.ownKey).map((peer) => [peer.network + peer.key, peer]),
    )
    for (const [id, dialer] of dialers) {
      if (wanted.has(id)) continue
      dialers.delete(id)
      dialer.stop()
      dialer.link?.close('no longer a member')
    }
    for (const [id, peer] of wanted) {
      const dialer = dialers.get(id)
      if (dialer) dialer.member = peer
      else if (this.#heartbeat) dialers.set(id, new Dialer(peer, this))
    }
    this.#sortLinks()
  }

  /** The other side may have dialled before this one knew who it was. */
  #sortLinks(): void {
    for (const link of this.#links.keys()) this.#budgetOf(link)?.remove(link)
    this.#kinds = new Map()
    for (const kind of ['shards', 'members'] as const) {
      for (const { member } of this.#dialers[kind].values()) this.#kinds.set(member.key, kind)
    }
    for (const link of this.#links.keys()) this.#budgetOf(link)?.add(link)
  }

  #kindOf(link: StreamLink): Kind {
    return this.#kinds.get(link.remoteKey) ?? 'callers'
  }

  #budgetOf(link: StreamLink): Budget | undefined {
    return this.#budgets[this.#kindOf(link)]
  }

  #isCaller(link: StreamLink): boolean {
    return this.#kindOf(link) === 'callers'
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
