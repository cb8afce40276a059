import { readFile } from 'node:fs/promises'
import { isIP } from 'node:net'
import { resolve } from 'node:path'
import { createSecureContext } from 'node:tls'
import { readBytes } from '@psephos/sdk/files'
import type { FastifyInstance } from 'fastify'
import type { NodeConfig } from '../folder/config.js'
import { NodeError } from '../node-error.js'
import { createFastify, hostOf, localUrl } from './fastify.js'

const HTTP_CONNECTIONS = 2048

async function readTls(dir: string, { tlsCertificate, tlsKey }: NodeConfig): Promise<{ cert: Buffer; key: Buffer }> {
  const key = await readBytes(resolve(dir, tlsKey!), 'check tlsKey in config.json', { secret: true })
  try {
    const tls = { cert: await readFile(resolve(dir, tlsCertificate!)), key }
    createSecureContext(tls)
    return tls
  } catch (error) {
    const cause = (error as Error).message
    throw new NodeError('INVALID_FOLDER', `tlsCertificate and tlsKey must name a matching pair of PEM files: ${cause}`)
  }
}

/** A Fastify server with no routes yet. */
export async function createHttpServer(dir: string, config: NodeConfig): Promise<FastifyInstance> {
  const https = config.tlsKey ? await readTls(dir, config) : undefined
  const trustProxy = config.trustedProxies.length > 0 && config.trustedProxies
  const app = createFastify({ requestTimeout: 30_000, https, trustProxy })
  app.server.maxConnections = HTTP_CONNECTIONS
  const names = new Set(['localhost', ...config.httpNames])
  // A web page can point a DNS name of its own at this node, and then read from it as if it were its own server.
  app.addHook('onRequest', (request, reply, next) => {
    const host = hostOf(request)
    void reply.header('x-content-type-options', 'nosniff')
    if (names.has(host) || isIP(host)) return next()
    void reply.code(421).send({ code: 'UNKNOWN_HOST', message: "add this name to httpNames in the node's config.json" })
  })
  return app
}

/** Gives the URL at which this machine reaches the server. */
export async function listenHttp(app: FastifyInstance, config: NodeConfig): Promise<string> {
  const { httpHost, httpPort } = config
  await app.listen({ host: httpHost, port: httpPort }).catch((error: NodeJS.ErrnoException) => {
    const cause = error.code === 'EADDRINUSE' ? 'is in use' : `cannot be opened on ${httpHost} (${error.code})`
    if (!error.syscall) throw error
    throw new NodeError('PORT_IN_USE', `port ${httpPort} ${cause}: free it, or change httpPort in config.json`)
  })
  return localUrl(app, httpHost, config.tlsKey ? 'https' : 'http')
}
