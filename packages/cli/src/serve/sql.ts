import { toPlainJson, type Descriptor } from '@psephos/core'
import type { SqlParameters } from '@psephos/sdk'
import type { FastifyInstance } from 'fastify'
import { ledgerOf } from './access.js'
import { bodyOf, parametersOf, typed } from './requests.js'

export const STATEMENT: Descriptor = {
  type: 'object',
  fields: { sql: { type: 'string' }, parameters: { type: 'unknown' } },
}

export function serveSql(app: FastifyInstance): void {
  app.post('/v1/sql', async (request, reply) => {
    const options = parametersOf(request, 'at', 'maxRows', 'timeoutMs')
    const { sql, parameters } = typed<{ sql: string; parameters?: SqlParameters }>(
      STATEMENT,
      bodyOf(request),
      'the body',
    )
    // The statement runs in this process, so one that nobody waits for must not go on.
    const gone = new AbortController()
    reply.raw.once('close', () => gone.abort())
    return toPlainJson(await ledgerOf(request).sql(sql, parameters ?? [], { ...options, signal: gone.signal }))
  })
}
