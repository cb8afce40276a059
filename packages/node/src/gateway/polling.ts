import { GATEWAY_HEARTBEAT_MS } from '@psephos/sdk/gateway/packets'
import type { FastifyInstance, FastifyReply, RouteShorthandOptions } from 'fastify'
import { Relay } from './relay.js'
import type { Relays, ShardRoute } from './relays.js'

interface Poller {
  Params: { session: string }
  Body: Buffer | undefined
}

/** The relay over plain HTTP: one request opens a session, others send on it, and a long poll receives. */
export function servePolling(app: FastifyInstance, relays: Relays, bodyLimit: number): void {
  app.removeAllContentTypeParsers()
  app.addContentTypeParser('*', { parseAs: 'buffer' }, (_, body, done) => done(null, body))

  app.post<ShardRoute>('/sessions', { bodyLimit: 1024 }, (request, reply) => {
    const relay = relays.open(request.ip, request.params.shard)
    if (relay instanceof Relay) return reply.code(201).send({ session: relay.id })
    const { status, ...refusal } = relay
    if (status === 429) void reply.header('retry-after', 1)
    return reply.code(status).send(refusal)
  })
  const counted: RouteShorthandOptions = {
    bodyLimit,
    // Before the body is read, so that it counts against a session while it arrives.
    onRequest({ params, headers, raw }, reply, next) {
      const relay = relays.get((params as Poller['Params']).session)
      if (!relay) return void noSession(reply)
      const bytes = Math.min(Number(headers['content-length'] ?? bodyLimit), bodyLimit)
      const cutOff = (): unknown => raw.complete || raw.destroy()
      relay.onClose.add(cutOff)
      reply.raw.once('close', () => {
        relay.onClose.delete(cutOff)
        relay.resize(-bytes)
      })
      relay.resize(bytes)
      next()
    },
  }
  // A proxy may limit a request's body, so a message may come as parts, and then its end.
  for (const isPart of [false, true]) {
    app.post<Poller>(`/sessions/:session${isPart ? '/parts' : ''}`, counted, ({ params, body }, reply) => {
      const relay = relays.get(params.session)
      if (!relay) return noSession(reply)
      if (relay.gather(body ?? Buffer.of()) > bodyLimit) {
        void relay.close('its message is too large')
        return reply.code(410).send({ code: 'LIMIT_EXCEEDED', message: `a message may have ${bodyLimit} bytes` })
      }
      if (isPart || relay.forward(relay.takeGathered())) return reply.code(204).send()
      return reply.code(400).send({ code: 'INVALID_ARGUMENT', message: 'expected a JSON array of { to, frame }' })
    })
  }
  app.get<Poller>('/sessions/:session', { exposeHeadRoute: false }, ({ params }, reply) => {
    const relay = relays.get(params.session)
    if (relay) longPoll(relay, reply)
    else void noSession(reply)
  })
}

function noSession(reply: FastifyReply): FastifyReply {
  const message = 'no such session here: open a new one. A load balancer needs sticky sessions, or must pass WebSockets'
  return reply.code(404).send({ code: 'NOT_FOUND', message })
}

function longPoll(relay: Relay, reply: FastifyReply): void {
  // A newer poll ends the one before.
  relay.onPackets?.()
  relay.heardAtMs = performance.now()
  const timer = setTimeout(answer, GATEWAY_HEARTBEAT_MS)
  function answer(): void {
    clearTimeout(timer)
    relay.onPackets = undefined
    relay.onClose.delete(answer)
    const { message, release } = relay.take()
    reply.raw.once('close', release)
    void reply.type('application/json').header('cache-control', 'no-store').send(message)
  }
  // What a client that hung up was about to receive is lost, so its session cannot go on.
  reply.raw.once('close', () => reply.raw.writableFinished || relay.close('closed by the client'))
  relay.onPackets = answer
  relay.onClose.add(answer)
  if (relay.hasPackets) answer()
}
