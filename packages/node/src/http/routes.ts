import type { FastifyInstance } from 'fastify'
import type { NodeStatus } from '../status.js'
import type { Metrics } from './metrics.js'

type ReadyStatus = Pick<NodeStatus, 'ready' | 'conditions'> & Partial<Pick<NodeStatus, 'height' | 'behindMs'>>

export function serveHealth(app: FastifyInstance, status: () => ReadyStatus): void {
  app.get('/healthz', async () => ({ alive: true }))
  app.get('/readyz', async (_, reply) => {
    const { ready, conditions, height, behindMs } = status()
    return reply.code(ready ? 200 : 503).send({ ready, conditions, height, behindMs })
  })
}

export function serveStatus(app: FastifyInstance, status: () => NodeStatus, metrics: Metrics): void {
  serveHealth(app, status)
  app.get('/metrics', async (_, reply) => {
    const { type, text } = await metrics.render(status())
    return reply.type(type).send(text)
  })
}
