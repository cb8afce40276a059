import { hash } from 'node:crypto'
import { hostOf } from '@psephos/node/fastify'
import type { Ledger } from '@psephos/sdk'
import type { FastifyInstance, FastifyRequest } from 'fastify'
import { Manifests } from './manifests.js'
import { Refusal } from './problems.js'
import { shardOf } from './requests.js'

/** A key that is served, and the token of those who may use it. */
export interface Served {
  readonly token: string
  readonly ledger: Ledger
}

/** What a request acts with. */
export interface User {
  readonly ledger: Ledger
  readonly manifests: Manifests
  streams: number
}

export const HEALTH_PATH = '/healthz'

export const isLoopback = (host: string): boolean => /^(localhost|127(\.\d+){3}|::1)$/.test(host)

/** Tokens are looked up by their hashes, so that the time which that takes says nothing of them. */
const digest = (token: string): string => hash('sha256', token, 'base64')

export const userOf = (request: FastifyRequest): User => request.getDecorator('user')

/** The user's ledger in the shard that the URL names, if it names one. */
export function ledgerOf(request: FastifyRequest): Ledger {
  const [{ ledger }, shard] = [userOf(request), shardOf(request)]
  return shard === undefined ? ledger : ledger.shard(shard)
}

function isOwnHost(request: FastifyRequest, names: ReadonlySet<string>): boolean {
  const host = hostOf(request)
  return isLoopback(host) || names.has(host) || host === request.socket.localAddress?.replace(/^::ffff:/, '')
}

/** Refuses a request before its body is read, unless it has a token and no web page made it. */
export function guard(app: FastifyInstance, served: readonly Served[], names: readonly string[]): void {
  const users = new Map(
    served.map(({ token, ledger }) => [digest(token), { ledger, manifests: new Manifests(ledger), streams: 0 }]),
  )
  const known = new Set(names.map((name) => name.toLowerCase().replace(/^([^:]+):\d+$/, '$1')))
  app.decorateRequest('user', null)
  app.addHook('onRequest', (request, _, next) => {
    const { origin, host, authorization = '' } = request.headers
    // A page can point a DNS name of its own at this machine, and so pass for this origin.
    if (!isOwnHost(request, known)) {
      throw new Refusal(421, 'UNAUTHORIZED', 'this server does not answer to that host: name it with --allow-host')
    }
    if (origin !== undefined && origin !== `http://${host}`) {
      throw new Refusal(403, 'UNAUTHORIZED', 'this server is for programs, and refuses requests from web pages')
    }
    if (request.routeOptions.url === HEALTH_PATH) return next()
    const user = users.get(digest(/^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? ''))
    if (!user) {
      throw new Refusal(401, 'UNAUTHORIZED', 'send "Authorization: Bearer <token>", with a token of psephos serve')
    }
    request.setDecorator('user', user)
    next()
  })
}
