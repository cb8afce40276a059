import { once } from 'node:events'
import { connect, createServer, type AddressInfo, type Server, type Socket } from 'node:net'

const SEGMENT_BYTES = 1460
const TICK_MS = 5

/**
 * Relays TCP to ports on loopback. All that clients send through it shares one rate, a segment from each link in turn,
 * as TCP shares a slow line. Answers are not limited.
 */
export class Uplink {
  sentBytes = 0
  /** What waits for each far end. The first is the next to be served. */
  readonly #waiting = new Map<Socket, Buffer[]>()
  readonly #servers: Server[] = []
  readonly #timer = setInterval(() => this.#send(), TICK_MS)
  /** When the line will have carried all that it was given. */
  #freeMs = 0

  constructor(private readonly bitsPerSecond: number) {}

  /** Gives the port that stands for this one. */
  async relay(port: number): Promise<number> {
    const server = createServer({ noDelay: true }, (near) => {
      const far = connect({ port, host: '127.0.0.1', noDelay: true })
      far.pipe(near)
      near.on('data', (chunk) => this.#queue(far, chunk))
      for (const socket of [near, far]) {
        socket.on('error', () => {})
        socket.on('close', () => (near.destroy(), far.destroy(), this.#waiting.delete(far)))
      }
    })
    this.#servers.push(server)
    await once(server.listen(0, '127.0.0.1'), 'listening')
    return (server.address() as AddressInfo).port
  }

  close(): void {
    clearInterval(this.#timer)
    for (const server of this.#servers) server.close()
  }

  #queue(far: Socket, chunk: Buffer): void {
    // An idle line saves nothing up.
    if (this.#waiting.size === 0) this.#freeMs = Math.max(this.#freeMs, performance.now())
    const segments = this.#waiting.get(far) ?? []
    for (let at = 0; at < chunk.length; at += SEGMENT_BYTES) segments.push(chunk.subarray(at, at + SEGMENT_BYTES))
    this.#waiting.set(far, segments)
    this.#send()
  }

  #send(): void {
    for (const [far, segments] of this.#waiting) {
      if (this.#freeMs > performance.now()) return
      const segment = segments.shift()!
      far.write(segment)
      this.sentBytes += segment.length
      this.#freeMs += (8000 * segment.length) / this.bitsPerSecond
      this.#waiting.delete(far)
      if (segments.length > 0) this.#waiting.set(far, segments)
    }
  }
}
