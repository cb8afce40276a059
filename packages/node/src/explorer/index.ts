import { InvalidValue } from '@psephos/core'
import { checkShape, FileError, hex32 } from '@psephos/sdk/files'
import type { FastifyInstance } from 'fastify'
import * as v from 'valibot'
import type { NodeConfig } from '../folder/config.js'
import { Access } from './access.js'
import { Activity } from './activity.js'
import { serveAssets } from './assets.js'
import { EXPLORER_LIMITS } from './limits.js'
import { readsOf } from './routes.js'
import { API_PATH, type Admission } from './shared/api.js'
import { Source, type SourceOptions } from './source.js'

const HEADERS = {
  'content-security-policy': [
    "default-src 'none'",
    ...['script', 'style', 'font', 'img', 'connect'].map((kind) => `${kind}-src 'self'`),
    ...['base-uri', 'form-action', 'frame-ancestors'].map((directive) => `${directive} 'none'`),
    "require-trusted-types-for 'script'",
  ].join('; '),
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'cache-control': 'no-store',
}

const signInSchema = v.object({
  key: hex32,
  challenge: v.pipe(v.string(), v.maxLength(200)),
  signature: v.pipe(v.string(), v.regex(/^[\w-]{85}[AQgw]$/, 'expected a signature in base64url')),
})

const signOutSchema = v.object({ session: v.pipe(v.string(), v.maxLength(200)) })

function serveApi(api: FastifyInstance, source: Source, activity: Activity, access: Access): void {
  api.addHook('onRequest', async (request, reply) => {
    if (!access.isForeign(request)) return
    return reply.code(403).send({ code: 'FOREIGN_ORIGIN', message: "only the explorer's own pages may ask" })
  })
  api.setErrorHandler((error: Error & { statusCode?: number }, _, reply) => {
    const status = error instanceof FileError || error instanceof InvalidValue ? 400 : (error.statusCode ?? 500)
    if (status >= 500) source.ledger.log.warn({ err: error }, 'the explorer could not answer')
    return reply.code(status).send({ code: status < 500 ? 'INVALID_ARGUMENT' : 'UNAVAILABLE', message: error.message })
  })

  api.post('/admission', (request): Admission => {
    const reader = access.readerOf(request)
    const user = reader?.roles.includes('node') ? undefined : reader?.id
    return { network: source.ledger.network, admitted: reader !== undefined, user }
  })
  api.post('/challenge', () => ({ text: access.challenge() }))
  api.post('/sign-in', ({ body }) => {
    const { key, challenge, signature } = checkShape(signInSchema, body, 'the request')
    return access.signIn(key, challenge, signature)
  })
  api.post('/sign-out', ({ body }) => {
    access.sessions.end(checkShape(signOutSchema, body, 'the request').session)
    return {}
  })

  let running = 0
  for (const [name, read] of Object.entries(readsOf(source, activity))) {
    api.post(`/${name}`, async (request, reply) => {
      const reader = access.readerOf(request)
      if (!reader)
        return reply.code(401).send({ code: 'UNAUTHORIZED', message: "sign in with an officer's or auditor's key" })
      if (running >= EXPLORER_LIMITS.requestsAtOnce) {
        return reply.code(429).send({ code: 'RATE_LIMITED', message: 'the explorer is busy: try again' })
      }
      activity.touch()
      running++
      try {
        return reply.type('application/json').send(JSON.stringify(await read(request.body, reader)))
      } finally {
        running--
      }
    })
  }
}

/** The explorer's pages, and what they ask of this node (docs/explorer.md). */
export function serveExplorer(app: FastifyInstance, config: NodeConfig, options: SourceOptions): void {
  const source = new Source(options)
  const activity = new Activity(source)
  const access = new Access(source, config)
  app.addHook('onClose', async () => activity.stop())
  void app.register(async (scope) => {
    scope.addHook('onRequest', async (_, reply) => void reply.headers(HEADERS))
    serveAssets(scope)
    await scope.register(async (api) => serveApi(api, source, activity, access), { prefix: API_PATH })
  })
}
