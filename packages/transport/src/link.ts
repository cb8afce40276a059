import type { Connection, Stream } from '@libp2p/interface'
import { toText, type Hex } from '@psephos/core'
import type { Link } from '@psephos/protocol'
import { withLength, FrameReader, PREFIX_BYTES } from './framing.js'
import type { TransportLimits } from './limits.js'
import { tuneStream } from './muxer.js'

export interface LinkOwner {
  readonly limits: TransportLimits
  received(link: StreamLink, frame: string): void
  /** The link holds more or less memory than it did. */
  resized(link: StreamLink, changeBytes: number): void
  /** Never called from inside `send`, so the protocol is not re-entered. */
  closed(link: StreamLink, reason: string): void
}

const HEARTBEAT = withLength('')

/** A broadcast sends one string on every link in turn, and need encode it only once. */
let last = { frame: '', bytes: HEARTBEAT }

/** The one stream of a libp2p connection, as a carrier of frames. */
export class StreamLink implements Link {
  readonly remoteKey: Hex
  readonly inbound: boolean
  /** Unsent bytes and the unfinished frame. */
  heldBytes = 0
  #open = true
  #silentBeats = 0
  #sentSinceBeat = false
  readonly #reader: FrameReader

  constructor(
    private readonly stream: Stream,
    private readonly connection: Connection,
    private readonly owner: LinkOwner,
  ) {
    this.remoteKey = toText(connection.remotePeer.publicKey!.raw, 'hex')
    this.inbound = connection.direction === 'inbound'
    this.#reader = new FrameReader(owner.limits.frameBytes, (frame) => {
      if (this.#open) owner.received(this, frame)
    })
    tuneStream(stream)
    stream.addEventListener('message', ({ data }) => this.#read(data.subarray()))
    stream.addEventListener('drain', () => {
      // A paused link hears no heartbeats, but a side that reads is alive.
      if (stream.readStatus === 'paused') this.#silentBeats = 0
      setImmediate(() => this.#account())
    })
    stream.addEventListener('remoteCloseWrite', () => this.close('closed by the other side'))
    stream.addEventListener('close', ({ error }) => this.close(error?.message ?? 'closed by the other side'))
  }

  send(frame: string): void {
    if (frame !== last.frame) last = { frame, bytes: withLength(frame) }
    // The other side would close the link, and lose the frames behind this one too.
    if (last.bytes.length - PREFIX_BYTES <= this.owner.limits.frameBytes) this.#write(last.bytes)
  }

  /** Silence is counted in calls, not in time, so a process that was itself frozen blames nobody. */
  beat(patience: number): void {
    if (++this.#silentBeats > patience) return this.close('no answer')
    if (!this.#sentSinceBeat) this.#write(HEARTBEAT)
    this.#sentSinceBeat = false
  }

  close(reason: string): void {
    if (!this.#open) return
    this.#open = false
    this.owner.resized(this, -this.heldBytes)
    this.heldBytes = 0
    queueMicrotask(() => {
      this.connection.abort(new Error(reason))
      this.owner.closed(this, reason)
    })
  }

  #write(bytes: Buffer): void {
    if (!this.#open) return
    this.#sentSinceBeat = true
    try {
      if (!this.stream.send(bytes)) this.#account()
    } catch (error) {
      this.close((error as Error).message)
    }
  }

  #read(chunk: Uint8Array): void {
    this.#silentBeats = 0
    if (!this.#reader.read(chunk)) this.close(`a frame is over the limit of ${this.owner.limits.frameBytes} bytes`)
    else if (this.heldBytes > 0 || this.#reader.heldBytes > 0) this.#account()
  }

  #account(): void {
    if (!this.#open) return
    const { stream, owner } = this
    const unsentBytes = stream.writeBufferLength
    if (unsentBytes > owner.limits.unsentBytes) return this.close('the other side is not reading')
    const changeBytes = unsentBytes + this.#reader.heldBytes - this.heldBytes
    this.heldBytes += changeBytes
    owner.resized(this, changeBytes)
    // Only the side that listens ever stops reading, so two ends cannot wait for each other.
    if (!this.inbound) return
    if (unsentBytes > owner.limits.pauseBytes) {
      if (stream.readStatus === 'readable') stream.pause()
    } else if (stream.readStatus === 'paused') {
      setImmediate(() => stream.readStatus === 'paused' && stream.resume())
    }
  }
}
