import { publicKeyFromRaw } from '@libp2p/crypto/keys'
import type { Connection, Libp2p, Stream } from '@libp2p/interface'
import { peerIdFromPublicKey } from '@libp2p/peer-id'
import { multiaddr } from '@multiformats/multiaddr'
import { toBytes, type Hex, type Member } from '@psephos/core'
import type { TransportLimits } from './limits.js'
import type { StreamLink } from './link.js'
import { PEER_IS_OUTDATED, protocolOf } from './versions.js'

export interface PeerState {
  name: string
  key: Hex
  /** Its shard's name, if that is not this side's. */
  shard?: string
  connected: boolean
  /** Why the last dial failed or the last link ended. Absent while connected, and until the first dial ends. */
  problem?: string
}

export interface Peer extends Member {
  /** The genesis hash that it serves. */
  readonly network: Hex
  readonly shard?: string
}

export interface DialerHost {
  readonly libp2p: Libp2p
  readonly limits: TransportLimits
  adopt(stream: Stream, connection: Connection): StreamLink
  changed(state: PeerState): void
}

const FIRST_REDIAL_MS = 100

/** Keeps one link open to one member, trying its addresses in turn. */
export class Dialer {
  link: StreamLink | undefined
  #problem: string | undefined
  #wasOutdated = false
  #failures = 0
  #failedDials = 0
  #openedAtMs = 0
  #stopped = false
  #cancel = (): void => {}

  constructor(
    public member: Peer,
    private readonly host: DialerHost,
  ) {
    void this.#dial()
  }

  get state(): PeerState {
    const { name, key, shard } = this.member
    return { name, key, shard, connected: this.link !== undefined, problem: this.#problem }
  }

  lost(reason: string): void {
    this.link = undefined
    // A peer that accepts and hangs up at once must not be dialled in a tight loop.
    if (performance.now() - this.#openedAtMs > this.host.limits.redialMs) this.#failures = 0
    this.#retry(reason)
  }

  stop(): void {
    this.#stopped = true
    this.#cancel()
  }

  #retry(problem: string): void {
    if (this.#stopped) return
    const isNews = this.#problem === undefined || (problem.endsWith(PEER_IS_OUTDATED) && !this.#wasOutdated)
    this.#wasOutdated ||= problem.endsWith(PEER_IS_OUTDATED)
    this.#problem = problem
    const delayMs = Math.min(FIRST_REDIAL_MS * 2 ** this.#failures++, this.host.limits.redialMs)
    const timer = setTimeout(() => void this.#dial(), delayMs * (0.75 + Math.random() / 4))
    this.#cancel = () => clearTimeout(timer)
    if (isNews) this.host.changed(this.state)
  }

  async #dial(): Promise<void> {
    const { libp2p, limits } = this.host
    const { addresses, key, network } = this.member
    const protocol = protocolOf(2, network)
    const address = addresses[this.#failedDials % addresses.length]
    const round = Math.floor(this.#failedDials / addresses.length)
    const aborter = new AbortController()
    const { signal } = aborter
    this.#cancel = () => aborter.abort()
    // TCP backs off without a cap when packets vanish, so a fresh connection notices a healed partition sooner. One
    // round in four is patient, for a slow name server.
    let timer = setTimeout(this.#cancel, round % 4 === 3 ? limits.handshakeMs : limits.connectMs)
    const onProgress = ({ type }: { type: string }): void => {
      if (type !== 'upgrader:encrypt-outbound-connection') return
      clearTimeout(timer)
      timer = setTimeout(() => aborter.abort(), limits.handshakeMs)
    }
    let connection: Connection | undefined
    let stream: Stream
    try {
      if (address === undefined) throw new Error('it has no address')
      const peer = peerIdFromPublicKey(publicKeyFromRaw(toBytes(key, 'hex')))
      connection = await libp2p.dial(multiaddr(`${address}/p2p/${peer}`), { force: true, signal, onProgress })
      if (!connection.remotePeer.equals(peer)) throw new Error('another node key answered')
      // Version 1 is asked for only to tell why a peer does not speak this one.
      stream = await connection.newStream([protocol, protocolOf(1, network)], { signal })
      if (stream.protocol !== protocol) throw new Error(PEER_IS_OUTDATED)
      if (signal.aborted || stream.status !== 'open') throw new Error('closed by the other side')
    } catch (error) {
      connection?.abort(error as Error)
      this.#failedDials++
      return this.#retry(`${address ?? this.member.name}: ${signal.aborted ? 'no answer' : explain(error as Error)}`)
    } finally {
      clearTimeout(timer)
    }
    this.#problem = undefined
    this.#wasOutdated = false
    this.#openedAtMs = performance.now()
    this.link = this.host.adopt(stream, connection)
    this.host.changed(this.state)
  }
}

function explain({ name, message }: Error): string {
  if (name === 'UnsupportedProtocolError') return 'it serves another network, or a later version of the protocol'
  if (message.includes('does not match expected remote identity')) return 'another node key answered'
  return message.includes('ECONNREFUSED') ? 'connection refused' : message
}
