import type { Stream, StreamMuxerFactory } from '@libp2p/interface'
import { yamux } from '@libp2p/yamux'

/** The changes here reach into @libp2p/yamux, so its version is pinned, and the transport's tests cover each. */

/** The bytes that may be in flight on a link: 100 MB/s at a round trip of 20 ms. Both ends assume the same. */
const WINDOW_BYTES = 2 * 1024 * 1024
/** A yamux frame this long, with its 12-byte header, fills one Noise message. */
const CHUNK_BYTES = 65_519 - 12

export function muxer(): StreamMuxerFactory {
  const inner = yamux({
    enableKeepAlive: false,
    maxInboundStreams: 1,
    streamOptions: { initialStreamWindowSize: WINDOW_BYTES, maxStreamWindowSize: WINDOW_BYTES },
  })()
  return {
    protocol: inner.protocol,
    createStreamMuxer(connection) {
      const created = inner.createStreamMuxer(connection)
      // yamux gathers a whole frame, of up to 4 GB, before it checks the length against the window.
      const gathered = (created as unknown as { decoder: { buffer: { byteLength: number } } }).decoder.buffer
      connection.addEventListener('message', () => {
        if (gathered.byteLength > 2 * CHUNK_BYTES) connection.abort(new Error('a yamux frame is too long'))
      })
      return created
    },
  }
}

export function tuneStream(stream: Stream): void {
  Object.defineProperty(stream, 'maxMessageSize', { get: () => CHUNK_BYTES, set() {} })
  // yamux answers every message with a window update, which doubles the packets. Half a window at a time is enough.
  const inner = stream as unknown as { recvWindowCapacity: number; sendWindowUpdate(): void }
  const sendWindowUpdate = inner.sendWindowUpdate.bind(inner)
  inner.sendWindowUpdate = () => {
    if (inner.recvWindowCapacity <= WINDOW_BYTES / 2) sendWindowUpdate()
  }
}
