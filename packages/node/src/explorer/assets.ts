import { readFile } from 'node:fs/promises'
import type { FastifyInstance, FastifyReply } from 'fastify'

/** The build puts the pages beside the bundle that holds this module. */
const FOLDER = new URL('explorer/', import.meta.url)
const PAGES = [
  'tx',
  'transactions',
  'blocks',
  'contracts',
  'code',
  'state',
  'members',
  'users',
  'governance',
  'verify',
  'search',
]
const TYPES: Record<string, string> = {
  html: 'text/html; charset=utf-8',
  js: 'text/javascript; charset=utf-8',
  css: 'text/css; charset=utf-8',
  svg: 'image/svg+xml',
  woff2: 'font/woff2',
}

async function send(reply: FastifyReply, file: string, caching: string): Promise<unknown> {
  const type = TYPES[/^(?:assets\/)?[\w-]+\.(js|css|svg|woff2|html)$/.exec(file)?.[1] ?? '']
  const bytes = type && (await readFile(new URL(file, FOLDER)).catch(() => undefined))
  if (!bytes) return reply.code(404).send({ code: 'NOT_FOUND', message: 'this build of the explorer has no such file' })
  return reply.type(type).header('cache-control', caching).send(bytes)
}

/** These files are the same for every network, and hold nothing of the ledger. */
export function serveAssets(app: FastifyInstance): void {
  for (const path of ['/', ...PAGES.flatMap((page) => [`/${page}`, `/${page}/*`])]) {
    app.get(path, (_, reply) => send(reply, 'index.html', 'no-cache'))
  }
  app.get<{ Params: { file: string } }>('/assets/:file', ({ params }, reply) =>
    send(reply, `assets/${params.file}`, 'max-age=31536000, immutable'),
  )
}
