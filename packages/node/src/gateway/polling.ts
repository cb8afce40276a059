import { GATEWAY_HEARTBEAT_MS } from '@psephos/sdk/gateway/packets'
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify'
import type { Relay } from './relay.js'
import type { Relays } from './relays.js'

type SessionRequest = FastifyRequest<{ Params: { session: string } }>

/** The relay over plain HTTP: one request opens a session, others send on it, and a long poll receives. */
export function servePolling(app: FastifyInstance, relays: Relays, bodyLimit: number): void {
  app.removeAllContentTypeParsers()
  app.addContentTypeParser('*', { parseAs: 'string', bodyLimit }, (_, body, done) => done(null, body))

  const withRelay =
    (handle: (relay: Relay, request: SessionRequest, reply: FastifyReply) => unknown) =>
    (request: SessionRequest, reply: FastifyReply): void => {
      const relay = relays.get(request.params.session)
      if (relay) handle(relay, request, reply)
      else void reply.code(404).send({ code: 'NOT_FOUND', message: 'no such session: open a new one' })
    }

  app.post('/sessions', (_, reply) => {
    const relay = relays.open()
    if (typeof relay !== 'string') return reply.code(201).send({ session: relay.id })
    return reply.code(429).header('retry-after', 1).send({ code: 'RATE_LIMITED', message: relay })
  })
  app.post(
    '/sessions/:session',
    withRelay((relay, { body }, reply) =>
      relay.forward(String(body))
        ? reply.code(204).send()
        : reply.code(400).send({ code: 'INVALID_ARGUMENT', message: 'expected a JSON array of { to, frame }' }),
    ),
  )
  app.get('/sessions/:session', { exposeHeadRoute: false }, withRelay(longPoll))
}

function longPoll(relay: Relay, _: unknown, reply: FastifyReply): void {
  // A newer poll ends the one before.
  relay.onPackets?.()
  relay.heardAtMs = performance.now()
  const timer = setTimeout(answer, GATEWAY_HEARTBEAT_MS)
  function answer(): void {
    clearTimeout(timer)
    relay.onPackets = relay.onClose = undefined
    const { message, release } = relay.take()
    reply.raw.once('close', release)
    void reply.type('application/json').header('cache-control', 'no-store').send(message)
  }
  // What a client that hung up was about to receive is lost, so its session cannot go on.
  reply.raw.once('close', () => reply.raw.writableFinished || relay.close('closed by the client'))
  relay.onPackets = relay.onClose = answer
  if (relay.hasPackets) answer()
}
