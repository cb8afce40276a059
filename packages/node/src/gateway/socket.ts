import { GATEWAY_HEARTBEAT_MS } from '@psephos/sdk/gateway/packets'
import type { FastifyRequest } from 'fastify'
import type { WebSocket } from 'ws'
import { Relay } from './relay.js'
import type { Relays, ShardRoute } from './relays.js'

const TRY_AGAIN_LATER = 1013

export function serveSocket(socket: WebSocket, request: FastifyRequest<ShardRoute>, relays: Relays): void {
  const relay = relays.open(request.ip, request.params.shard)
  if (!(relay instanceof Relay)) return hangUp(socket, relay.message)
  const flush = (): void => {
    do {
      const { message, release } = relay.take()
      socket.send(message, release)
    } while (relay.hasPackets)
  }
  const heartbeat = setInterval(() => {
    socket.ping()
    if (socket.bufferedAmount < 1024) flush()
  }, GATEWAY_HEARTBEAT_MS)
  relay.onPackets = flush
  relay.onClose.add((reason) => {
    clearInterval(heartbeat)
    hangUp(socket, reason)
  })
  // ws gathers a message before it says anything, so what it holds is counted from the bytes that arrive.
  let unfinishedBytes = 0
  request.socket.prependListener('data', ({ length }: Buffer) => {
    unfinishedBytes += length
    relay.resize(length)
  })
  socket.on('message', (data) => {
    relay.resize(-unfinishedBytes)
    unfinishedBytes = 0
    if (!relay.forward(String(data))) void relay.close('expected a JSON array of { to, frame }')
  })
  socket.on('pong', () => (relay.heardAtMs = performance.now()))
  socket.on('close', () => relay.close('closed by the client'))
}

/** Says why if it can, and does not wait for the client to agree. */
function hangUp(socket: WebSocket, reason: string): void {
  socket.close(TRY_AGAIN_LATER, reason)
  socket.terminate()
}
