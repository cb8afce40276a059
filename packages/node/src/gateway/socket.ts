import { GATEWAY_HEARTBEAT_MS } from '@psephos/sdk/gateway/packets'
import type { WebSocket } from 'ws'
import type { Relays } from './relays.js'

const TRY_AGAIN_LATER = 1013

export function serveSocket(socket: WebSocket, relays: Relays): void {
  const relay = relays.open()
  if (typeof relay === 'string') return socket.close(TRY_AGAIN_LATER, relay)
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
  relay.onClose = (reason) => {
    clearInterval(heartbeat)
    if (socket.bufferedAmount > 0) socket.terminate()
    else socket.close(TRY_AGAIN_LATER, reason)
  }
  socket.on('message', (data) => relay.forward(String(data)) || relay.close('expected a JSON array of { to, frame }'))
  socket.on('pong', () => (relay.heardAtMs = performance.now()))
  socket.on('close', () => relay.close('closed by the client'))
}
