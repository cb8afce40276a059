import { InvalidValue, isOverseer, SIGNATURE, USER_KEY } from '@psephos/core'
import { checkShape, FileError } from '@psephos/sdk/files'
import type { FastifyInstance } from 'fastify'
import * as v from 'valibot'
import { readConfig } from '../folder/config.js'
import type { Folder } from '../folder/folder.js'
import { Access } from './access.js'
import { Activity } from './activity.js'
import { serveAssets } from './assets.js'
import { Peers } from './peers.js'
import { Forbidden } from './read.js'
import { readsOf } from './routes.js'
import { API_PATH, type Admission } from './shared/api.js'
import { Source, type SourceOptions } from './source.js'
import { Workload } from './workload.js'

const HEADERS = {
  'content-security-policy': [
    "default-src 'none'",
    // The console's SQLite is WebAssembly. This allows no eval of JavaScript.
    "script-src 'self' 'wasm-unsafe-eval'",
    ...['style', 'font', 'img', 'connect'].map((kind) => `${kind}-src 'self'`),
    ...['base-uri', 'form-action', 'frame-ancestors'].map((directive) => `${directive} 'none'`),
    "require-trusted-types-for 'script'",
  ].join('; '),
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'cache-control': 'no-store',
}

const signInSchema = v.object({
  key: v.pipe(v.string(), v.regex(USER_KEY, 'expected a public key')),
  challenge: v.pipe(v.string(), v.maxLength(200)),
  signature: v.pipe(v.string(), v.regex(SIGNATURE, 'expected a signature in base64url')),
})

const signOutSchema = v.object({ session: v.pipe(v.string(), v.maxLength(200)) })

function serveApi(api: FastifyInstance, source: Source, activity: Activity, peers: Peers, access: Access): void {
  api.addHook('onRequest', async (request, reply) => {
    if (!access.isForeign(request)) return
    return reply.code(403).send({ code: 'FOREIGN_ORIGIN', message: "only the explorer's own pages may ask" })
  })
  api.setErrorHandler((error: Error & { statusCode?: number }, request, reply) => {
    if (error instanceof Forbidden) return reply.code(403).send({ code: 'FORBIDDEN', message: error.message })
    const status = error instanceof FileError || error instanceof InvalidValue ? 400 : (error.statusCode ?? 500)
    if (status < 500) return reply.code(status).send({ code: 'INVALID_ARGUMENT', message: error.message })
    source.ledger.log.warn({ err: error }, 'the explorer could not answer')
    // What went wrong may name anyone's row.
    const reader = access.readerOf(request)
    const message = reader && isOverseer(reader) ? error.message : 'something went wrong, and its log says what'
    return reply.code(status).send({ code: 'UNAVAILABLE', message })
  })

  api.post('/admission', (request): Admission => {
    const reader = access.readerOf(request)
    const user = reader?.roles.includes('node') ? undefined : reader?.id
    return {
      network: source.ledger.network,
      admitted: reader !== undefined,
      ended: reader ? undefined : access.whyEnded(request),
      user,
      seesAll: Boolean(reader && isOverseer(reader)),
    }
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

  const workload = new Workload()
  for (const [name, read] of Object.entries(readsOf(source, activity, peers))) {
    api.post(`/${name}`, async (request, reply) => {
      const reader = access.readerOf(request)
      if (!reader)
        return reply.code(401).send({ code: 'UNAUTHORIZED', message: 'sign in first', ended: access.whyEnded(request) })
      const end = workload.begin(reader)
      if (!end) return reply.code(429).send({ code: 'RATE_LIMITED', message: 'the explorer is busy: try again' })
      if (isOverseer(reader)) activity.touch()
      try {
        return reply.type('application/json').send(JSON.stringify(await read(request.body, reader)))
      } finally {
        end()
      }
    })
  }
}

/** The explorer's pages, and what they ask of this node (docs/explorer.md). */
export function serveExplorer(
  app: FastifyInstance,
  { dir, config }: Folder,
  options: Omit<SourceOptions, 'explorers'>,
): void {
  // `shard join` adds one while this node runs. A file that is half edited changes nothing.
  let known = config
  const explorers = async () => (known = await readConfig(dir, process.env).catch(() => known)).explorers
  const source = new Source({ ...options, explorers })
  const activity = new Activity(source)
  const access = new Access(source, config)
  const peers = new Peers(source)
  app.addHook('onClose', async () => (activity.stop(), peers.stop()))
  void app.register(async (scope) => {
    scope.addHook('onRequest', async (_, reply) => void reply.headers(HEADERS))
    serveAssets(scope)
    await scope.register(async (api) => serveApi(api, source, activity, peers, access), { prefix: API_PATH })
  })
}
