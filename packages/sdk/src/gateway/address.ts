import { toBytes } from '@psephos/core'
import { redactUrls } from '../redact.js'
import { GATEWAY_PATH } from './packets.js'

/** Hiding anything shorter would garble the text around it. */
const SHORTEST_SECRET = 4

/** A `%` that begins no escape stands for itself. */
function unescape(text: string): string {
  return new URLSearchParams(`=${text.replace(/[+&]/g, encodeURIComponent)}`).get('')!
}

type HeaderValues = Readonly<Record<string, string>>

/** For a proxy in front of a gateway. A function is asked before each request, and given that gateway's URL. */
export type GatewayHeaders = HeaderValues | ((gateway: string) => HeaderValues | Promise<HeaderValues>)

/** A gateway's URL. Any part of it but the host may be a credential for a proxy, so only the host is ever shown. */
export class GatewayAddress {
  readonly #url: URL
  readonly #path: string
  readonly #base: string
  readonly #basic: string
  #given: HeaderValues = {}

  /** @param shard The genesis hash of a linked shard, to reach that and not the gateway's own. */
  constructor(
    href: string,
    readonly ownHeaders?: GatewayHeaders,
    shard?: string,
  ) {
    const { pathname, username, password } = (this.#url = new URL(href))
    this.#path = pathname.replace(/\/+$/, '')
    this.#base = shard ? `${this.#path.replace(/\/shards\/[0-9a-f]{64}$/, '')}/shards/${shard}` : this.#path
    this.#basic =
      username || password
        ? btoa(String.fromCharCode(...toBytes(`${unescape(username)}:${unescape(password)}`, 'utf8')))
        : ''
  }

  get name(): string {
    return this.#url.origin + (this.#path && '/…')
  }

  /** `fetch` takes no user or password in a URL. */
  async headers(): Promise<Record<string, string>> {
    const { ownHeaders = {} } = this
    this.#given = typeof ownHeaders === 'function' ? await ownHeaders(this.#url.href) : ownHeaders
    const given = Object.fromEntries(new Headers(this.#given) as unknown as Iterable<string[]>) as HeaderValues
    return { ...(this.#basic && { authorization: `Basic ${this.#basic}` }), ...given }
  }

  urlOf(route: string, prefix = GATEWAY_PATH): string {
    return this.#url.origin + this.#base + prefix + route + this.#url.search
  }

  /** A browser's WebSocket takes no headers. */
  get socketUrl(): string {
    const { username, password } = this.#url
    return Object.assign(new URL(this.urlOf('/socket').replace(/^http/, 'ws')), { username, password }).href
  }

  /** The runtime's errors and a proxy's error pages quote the request. */
  redact(problem: string): string {
    const { username, password, search, searchParams } = this.#url
    const parts = [this.#basic, search.slice(1), ...searchParams.values(), this.#path.slice(1), username, password]
    return [...parts, ...Object.values(this.#given ?? {}).flatMap((value) => `${value}`.split(/[\s;]+/))]
      .flatMap((part) => [part, unescape(part)])
      .filter(({ length }) => length >= SHORTEST_SECRET)
      .sort((a, b) => b.length - a.length)
      .reduce((text, secret) => text.replaceAll(secret, '***'), redactUrls(problem))
  }
}
