import { readFile } from 'node:fs/promises'
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify'

/** The build puts the pages beside the bundle that holds this module. */
const FOLDER = new URL('explorer/', import.meta.url)
const PAGES = [
  'inbox',
  'tx',
  'transactions',
  'blocks',
  'contracts',
  'code',
  'jobs',
  'state',
  'sql',
  'members',
  'users',
  'governance',
  'shards',
  'verify',
  'search',
]
const TYPES: Record<string, string> = {
  js: 'text/javascript; charset=utf-8',
  css: 'text/css; charset=utf-8',
  svg: 'image/svg+xml',
  woff2: 'font/woff2',
}

/** Paths that only programs ask for. */
const FOR_PROGRAMS = /^\/(?:(?:assets|explorer|gateway)\/|shards\/[^?])/

async function sendAsset(file: string, reply: FastifyReply): Promise<unknown> {
  const type = TYPES[/^[\w-]+\.(js|css|svg|woff2)$/.exec(file)?.[1] ?? '']
  const bytes = type && (await readFile(new URL(`assets/${file}`, FOLDER)).catch(() => undefined))
  if (!bytes) return reply.code(404).send({ code: 'NOT_FOUND', message: 'this build of the explorer has no such file' })
  return reply.type(type).header('cache-control', 'max-age=31536000, immutable').send(bytes)
}

/** A proxy may serve the node under a path that it never sees, so the page finds its files by climbing from its own. */
async function sendPage({ url, headers }: FastifyRequest, reply: FastifyReply): Promise<unknown> {
  const [first = '', ...deeper] = url.split('?', 1)[0]!.split('/').slice(1)
  const isKnown = first === '' || PAGES.includes(first)
  if (FOR_PROGRAMS.test(url) || (!isKnown && headers.accept?.startsWith('application/json')))
    return reply.callNotFound()
  const page = await readFile(new URL('index.html', FOLDER), 'utf8')
  return reply
    .code(isKnown ? 200 : 404)
    .type('text/html; charset=utf-8')
    .header('cache-control', 'no-cache')
    .send(page.replaceAll('"./assets/', `"./${'../'.repeat(deeper.length)}assets/`))
}

/** These files are the same for every network, and hold nothing of the ledger. */
export function serveAssets(app: FastifyInstance): void {
  app.get<{ Params: { file: string } }>('/assets/:file', ({ params }, reply) => sendAsset(params.file, reply))
  app.get('/*', sendPage)
}
