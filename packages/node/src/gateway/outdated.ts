import cors from '@fastify/cors'
import { CLIENT_IS_OUTDATED } from '@psephos/transport'
import type { FastifyInstance } from 'fastify'

const POLICY_VIOLATION = 1008

/** A client of version 1 shows its user why a socket was closed, or the body of an error. */
export async function refuseOutdatedClients(scope: FastifyInstance): Promise<void> {
  await scope.register(cors, { origin: '*' })
  scope.get('/socket', { websocket: true }, (socket) => {
    socket.close(POLICY_VIOLATION, CLIENT_IS_OUTDATED)
    socket.terminate()
  })
  scope.post('/sessions', { bodyLimit: 1024 }, (_, reply) =>
    reply.code(410).send({ code: 'OUTDATED', message: CLIENT_IS_OUTDATED }),
  )
}
