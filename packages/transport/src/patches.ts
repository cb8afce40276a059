/**
 * Everything that reaches past the public interface of libp2p, which has no option for any of it. @libp2p/yamux and
 * @libp2p/noise are pinned for this file. test/patches.test.ts shows, on stock libp2p, that each patch is still needed
 * and still works.
 */
import type { MessageStream, Stream, StreamMuxer } from '@libp2p/interface'

interface YamuxMuxer {
  decoder: { buffer: { byteLength: number } }
}

interface YamuxStream {
  recvWindowCapacity: number
  sendWindowUpdate(): void
}

interface NoiseConnection {
  decoder: { lengthDecoder: typeof readLength }
}

/** yamux gathers a whole frame, of up to 4 GB, before it checks the length against the window. */
export function limitGathering(muxer: StreamMuxer, connection: MessageStream, maxBytes: number): void {
  const gathered = (muxer as unknown as YamuxMuxer).decoder.buffer
  connection.addEventListener('message', () => {
    if (gathered.byteLength > maxBytes) connection.abort(new Error('a yamux frame is too long'))
  })
}

/** yamux ignores its option `maxMessageSize`, and sends frames as long as the window. */
export function limitChunks(stream: Stream, maxBytes: number): void {
  Object.defineProperty(stream, 'maxMessageSize', { get: () => maxBytes, set() {} })
}

/** yamux answers every message with a window update, which doubles the packets. Half a window at a time is enough. */
export function batchWindowUpdates(stream: Stream, windowBytes: number): void {
  const inner = stream as unknown as YamuxStream
  const sendWindowUpdate = inner.sendWindowUpdate.bind(inner)
  inner.sendWindowUpdate = () => {
    if (inner.recvWindowCapacity <= windowBytes / 2) sendWindowUpdate()
  }
}

/** Noise hands TCP a length and a body, which would leave as two system calls and two packets. */
export function joinWrites(socket: MessageStream): void {
  const send = socket.send.bind(socket)
  socket.send = (data) => send(data.subarray())
}

const NO_LENGTH_YET = new RangeError('expected two bytes of length')

function readLength(data: { byteLength: number; getUint16(offset: number): number }): number {
  if (data.byteLength < 2) throw NO_LENGTH_YET
  return data.getUint16(0)
}

/** Noise's decoder ends every read by catching a `RangeError`. Its own is a new one each time, with a stack. */
export function reuseLengthError(secured: MessageStream): void {
  const { decoder } = secured as unknown as NoiseConnection
  decoder.lengthDecoder = readLength
}
