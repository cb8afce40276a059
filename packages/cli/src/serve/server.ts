import { setImmediate } from 'node:timers/promises'
import { quote } from '@psephos/core'
import { createFastify, localUrl } from '@psephos/node/fastify'
import { PsephosError } from '@psephos/sdk'
import type { FastifyReply } from 'fastify'
import { UsageError } from '../frame/command.js'
import { guard, HEALTH_PATH, userOf, type Served } from './access.js'
import { serveCalls } from './calls.js'
import { SERVE_LIMITS } from './limits.js'
import { describeApi } from './openapi.js'
import { explain, Refusal, sendProblem } from './problems.js'
import { parametersOf, parseBody, shardOf } from './requests.js'
import { serveSecrets } from './secrets.js'
import { serveSql } from './sql.js'
import { serveStreams } from './streams.js'

export interface ServerOptions {
  host: string
  port: number
  /** The DNS names that it answers to, besides `host` and localhost. */
  names?: readonly string[]
  /** Told of a fault of this program's own. */
  onFault(line: string): void
}

/** `close` closes the ledgers too, and first answers each call that is in flight. */
export async function startServer(
  served: readonly Served[],
  { host, port, names = [], onFault }: ServerOptions,
): Promise<{ url: string; close(): Promise<void> }> {
  function explained(error: unknown): PsephosError {
    const known = explain(error)
    if (known) return known
    onFault(`error: ${(error as Error)?.stack ?? error}`)
    // Any other code would promise that a call has had no effect.
    return new Refusal(500, 'OUTCOME_UNKNOWN', 'psephos serve failed, and has logged why')
  }

  const fail = (error: unknown, _: unknown, reply: FastifyReply): void => void sendProblem(reply, explained(error))
  const stopping = new AbortController()
  const { bodyBytes: bodyLimit, requestMs: requestTimeout, connections } = SERVE_LIMITS
  const app = createFastify({ bodyLimit, requestTimeout, frameworkErrors: fail, return503OnClosing: false })
  app.server.maxConnections = connections
  app.removeAllContentTypeParsers()
  app.addContentTypeParser('*', { parseAs: 'buffer' }, async (_: unknown, body: Buffer) => parseBody(body))
  app.setErrorHandler(fail)
  app.setNotFoundHandler(({ method, url }) => {
    throw new PsephosError('NOT_FOUND', `there is no ${method} ${quote(url)}: /openapi.json lists what there is`)
  })
  guard(app, served, [host, ...names])

  app.get(HEALTH_PATH, async () => ({ alive: true }))
  app.get('/openapi.json', async (request) => {
    const shard = shardOf(request)
    const contracts = await userOf(request).manifests.all(shard, parametersOf(request, 'timeoutMs'))
    return describeApi(contracts, `http://${request.host}`, shard)
  })
  serveCalls(app)
  serveSecrets(app)
  serveSql(app)
  serveStreams(app, { stopping: stopping.signal, explained })

  await app.listen({ host, port, backlog: connections }).catch((error: NodeJS.ErrnoException) => {
    if (!error.syscall) throw error
    const cause = error.code === 'EADDRINUSE' ? 'is in use' : `cannot be opened (${error.code})`
    throw new UsageError(`port ${port} of ${host} ${cause}: give another --port or --host`, 'PORT_IN_USE')
  })
  return {
    url: localUrl(app, host),
    async close() {
      stopping.abort(new PsephosError('UNAVAILABLE', 'psephos serve is stopping'))
      await Promise.all(served.map(({ ledger }) => ledger.close()))
      await setImmediate()
      await app.close()
    },
  }
}
