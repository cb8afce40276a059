import cors from '@fastify/cors'
import websocket from '@fastify/websocket'
import type { Hex, Member } from '@psephos/core'
import type { ShardPeers } from '@psephos/protocol'
import { GATEWAY_PATH } from '@psephos/sdk/gateway/packets'
import type { FastifyInstance } from 'fastify'
import { GATEWAY_LIMITS, type GatewayLimits } from './limits.js'
import { OPENAPI } from './openapi.js'
import { refuseOutdatedClients } from './outdated.js'
import { servePolling } from './polling.js'
import { Relays, type ShardRoute } from './relays.js'
import { serveSocket } from './socket.js'

export interface Gateway {
  /** The committee, this node included, with the addresses at which this machine reaches each. */
  setMembers(members: readonly Member[]): void
  /** The linked shards, located in the same way, and the name of this node's member. */
  setShards(linked: readonly ShardPeers[], member: string): void
}

/** Lets browsers, which cannot open TCP connections, reach every member through this node. */
export function serveGateway(app: FastifyInstance, network: Hex, overrides?: Partial<GatewayLimits>): Gateway {
  const limits = { ...GATEWAY_LIMITS, ...overrides }
  const relays = new Relays(network, limits)
  app.addHook('preClose', () => relays.close())
  app.get('/openapi.json', (_, reply) => reply.header('access-control-allow-origin', '*').send(OPENAPI))
  void app.register(websocket, { options: { maxPayload: limits.messageBytes } })
  async function serveRoutes(scope: FastifyInstance): Promise<void> {
    // Any origin, for these routes alone: a request's authority is its signature, never a cookie or an address.
    await scope.register(cors, { origin: '*', maxAge: 86_400 })
    scope.get<ShardRoute>('/socket', { websocket: true }, (socket, request) => serveSocket(socket, request, relays))
    servePolling(scope, relays, limits.messageBytes)
  }
  for (const base of ['', '/shards/:shard']) void app.register(serveRoutes, { prefix: base + GATEWAY_PATH })
  void app.register(refuseOutdatedClients, { prefix: '/gateway/v1' })
  return relays
}
