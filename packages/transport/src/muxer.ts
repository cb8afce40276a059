import type { Stream, StreamMuxerFactory } from '@libp2p/interface'
import { yamux } from '@libp2p/yamux'
import { batchWindowUpdates, limitChunks, limitGathering } from './patches.js'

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
      limitGathering(created, connection, 2 * CHUNK_BYTES)
      return created
    },
  }
}

export function tuneStream(stream: Stream): void {
  limitChunks(stream, CHUNK_BYTES)
  batchWindowUpdates(stream, WINDOW_BYTES)
}
