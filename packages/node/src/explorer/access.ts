import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto'
import { BlockList, isIP } from 'node:net'
import { Recent, type Hex } from '@psephos/core'
import { verifySignature } from '@psephos/core/keys'
import type { Principal } from '@psephos/protocol'
import type { FastifyRequest } from 'fastify'
import type { NodeConfig } from '../folder/config.js'
import { EXPLORER_LIMITS } from './limits.js'
import { Sessions } from './sessions.js'
import { signInText, type SignIn } from './shared/api.js'
import type { Source } from './source.js'

const LOOPBACK = new BlockList()
LOOPBACK.addSubnet('127.0.0.0', 8)
LOOPBACK.addAddress('::1', 'ipv6')
const PROXY_HEADERS = ['forwarded', 'x-forwarded-for', 'x-forwarded-host', 'x-forwarded-proto', 'x-real-ip', 'via']

function isLoopback(host: string): boolean {
  const address = host.replace(/^\[(.*)\]$/, '$1')
  const family = isIP(address)
  return family === 0 ? address === 'localhost' : LOOPBACK.check(address, family === 4 ? 'ipv4' : 'ipv6')
}

function tokenOf({ headers }: FastifyRequest): string {
  return headers.authorization?.replace(/^Bearer /, '') ?? ''
}

/** Who may read. Challenges carry their own proof, so strangers cannot fill a table of them. */
export class Access {
  readonly sessions: Sessions
  readonly #secret = randomBytes(32)
  readonly #usedChallenges = new Recent<string, true>(4096)

  constructor(
    private readonly source: Source,
    private readonly config: Pick<NodeConfig, 'httpHost' | 'httpNames' | 'explorerSignIn'>,
  ) {
    this.sessions = new Sessions(source)
  }

  /** Whether a page of another site, or of another port, made the request. */
  isForeign({ headers, host }: FastifyRequest): boolean {
    const site = headers['sec-fetch-site']
    if (site !== undefined) return site !== 'same-origin' && site !== 'none'
    if (headers.origin === undefined) return false
    const origin = URL.canParse(headers.origin) ? new URL(headers.origin) : undefined
    return !origin || (origin.host !== host && !this.config.httpNames.includes(origin.hostname))
  }

  readerOf(request: FastifyRequest): Principal | undefined {
    const reader = this.sessions.readerOf(tokenOf(request))
    return reader ?? (this.#needsNoSignIn(request) ? this.source.node : undefined)
  }

  /** For a request that has no reader, if it names a session. */
  whyEnded(request: FastifyRequest): string | undefined {
    return tokenOf(request) ? this.sessions.whyEnded(tokenOf(request)) : undefined
  }

  challenge(): string {
    const body = `${randomBytes(16).toString('hex')}.${Date.now() + EXPLORER_LIMITS.challengeMs}`
    return `${body}.${this.#mac(body)}`
  }

  signIn(key: Hex, challenge: string, signature: string): SignIn {
    const nonce = this.#nonceOf(challenge)
    if (nonce === undefined || this.#usedChallenges.get(nonce))
      return { problem: 'The sign-in took too long. Try again.' }
    const text = signInText(this.source.ledger.network, challenge)
    if (!verifySignature(signature, text, key)) return { problem: 'The signature is not by this key.' }
    const token = this.sessions.begin(key)
    if (!token) return { problem: "This is no user's key on this network: it is not enrolled, or has been revoked." }
    this.#usedChallenges.set(nonce, true)
    return { token }
  }

  /** A reverse proxy connects from this machine too. One that adds no header still tends to speak HTTP/1.0. */
  #needsNoSignIn({ headers, hostname, raw }: FastifyRequest): boolean {
    const { httpHost, httpNames, explorerSignIn } = this.config
    if (explorerSignIn === 'always') return false
    const isProxied = raw.httpVersion === '1.0' || PROXY_HEADERS.some((name) => name in headers)
    return isLoopback(httpHost) && httpNames.length === 0 && isLoopback(hostname) && !isProxied
  }

  #mac(body: string): string {
    return createHmac('sha256', this.#secret).update(body).digest('hex')
  }

  #nonceOf(challenge: string): string | undefined {
    const [, nonce, untilMs, mac] = /^([0-9a-f]+)\.(\d+)\.([0-9a-f]{64})$/.exec(challenge) ?? []
    const isOurs = mac && timingSafeEqual(Buffer.from(mac), Buffer.from(this.#mac(`${nonce}.${untilMs}`)))
    return isOurs && Number(untilMs) > Date.now() ? nonce : undefined
  }
}
