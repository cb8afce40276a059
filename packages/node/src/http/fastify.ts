import { isIPv6, type AddressInfo } from 'node:net'
import Fastify, { type FastifyInstance, type FastifyRequest, type FastifyServerOptions } from 'fastify'

const withoutSchemas = () => (): never => {
  throw new Error('routes check their own input: the build leaves JSON Schema out')
}

/** Fastify without its JSON Schema compilers, which are a quarter of the code that a node would load as it starts. */
export function createFastify(options: FastifyServerOptions & { https?: object }): FastifyInstance {
  const compilersFactory = { buildValidator: withoutSchemas, buildSerializer: withoutSchemas }
  return Fastify({ forceCloseConnections: true, schemaController: { compilersFactory }, ...options })
}

/** The URL at which this machine reaches a server that listens on `host`. */
export function localUrl({ server }: FastifyInstance, host: string, scheme = 'http'): string {
  const local = { '0.0.0.0': '127.0.0.1', '::': '::1' }[host] ?? host
  return `${scheme}://${isIPv6(local) ? `[${local}]` : local}:${(server.address() as AddressInfo).port}`
}

/** The name or address in `Host`. Never that in `X-Forwarded-Host`, which a proxy may pass on from a page. */
export function hostOf({ headers: { host = '' } }: FastifyRequest): string {
  return host
    .toLowerCase()
    .replace(/:\d*$/, '')
    .replace(/^\[(.*)\]$/, '$1')
}
