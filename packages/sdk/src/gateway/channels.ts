import { toBytes } from '@psephos/core'
import type { GatewayAddress } from './address.js'

/** The connector shortens it further, once it has hidden whatever the page quotes of the request. */
const ERROR_PAGE_LENGTH = 20_000
/** A request's body starts just under nginx's default limit, and is halved for a while when a proxy refuses it. */
const PART = { mostBytes: 1_000_000, leastBytes: 256, halvedMs: 60_000 }
const halved = new WeakMap<GatewayAddress, { bytes: number; untilMs: number }>()

export interface ChannelListener {
  received(message: string): void
  lost(reason: string): void
}

/** Carries messages to and from one gateway until `signal` aborts. It gives the function that sends one. */
export type OpenChannel = (
  gateway: GatewayAddress,
  listener: ChannelListener,
  signal: AbortSignal,
) => (message: string) => void | Promise<void>

export const openSocket: OpenChannel = (gateway, listener, signal) => {
  let socket: WebSocket
  async function open(): Promise<void> {
    // Node.js takes headers here. A browser throws, and so polls.
    const options = gateway.ownHeaders ? { headers: await gateway.headers() } : []
    signal.throwIfAborted()
    socket = new WebSocket(gateway.socketUrl, options as [])
    socket.onmessage = ({ data }) => listener.received(String(data))
    socket.onclose = ({ reason }) => listener.lost(reason || 'the WebSocket closed')
    socket.onerror = () => listener.lost('the WebSocket failed')
    signal.addEventListener('abort', () => socket.close())
  }
  open().catch(({ message }: Error) => listener.lost(message))
  return (message) => socket.send(message)
}

/** Long polling, where there is no WebSocket or a proxy forbids it. */
export const openPolling: OpenChannel = (gateway, listener, signal) => {
  let session = ''

  async function request(url: string, init: RequestInit = {}): Promise<string> {
    // A text body needs no CORS preflight, which would cost a round trip.
    const headers = { ...(await gateway.headers()), ...(init.body && { 'content-type': 'text/plain' }) }
    // fetch keeps its listener on a signal until it is collected, so each request gets one of its own.
    const own = new AbortController()
    const abort = (): void => own.abort()
    signal.throwIfAborted()
    signal.addEventListener('abort', abort)
    try {
      const response = await fetch(url, { ...init, headers, signal: own.signal, redirect: 'error' })
      const text = await response.text()
      const { ok, status } = response
      if (!ok) throw Object.assign(new Error(`HTTP ${status} ${text.slice(0, ERROR_PAGE_LENGTH)}`), { status })
      return text
    } finally {
      signal.removeEventListener('abort', abort)
    }
  }

  function lose({ message, cause }: Error): void {
    listener.lost((cause as Error | undefined)?.message ?? message)
  }

  /** A browser may not read the error from a path that the gateway lacks, but may read the gateway's description. */
  async function explain(error: Error): Promise<never> {
    const version = await request(gateway.urlOf('/openapi.json', ''))
      .then((text) => (JSON.parse(text) as { info: { version: string } }).info.version)
      .catch(() => undefined)
    throw version === '1' ? new Error('it runs Psephos 0.1.0, whose gateway speaks version 1: upgrade it') : error
  }

  async function poll(): Promise<never> {
    const opened = await request(gateway.urlOf('/sessions'), { method: 'POST' }).catch(explain)
    session = `/sessions/${encodeURIComponent((JSON.parse(opened) as { session: string }).session)}`
    for (;;) listener.received(await request(gateway.urlOf(session)))
  }

  /** In parts, if it must be. */
  async function send(message: string): Promise<void> {
    for (let rest = toBytes(message, 'utf8'); rest.length > 0;) {
      const limit = halved.get(gateway)
      const body = rest.subarray(0, limit && limit.untilMs > Date.now() ? limit.bytes : PART.mostBytes)
      try {
        const url = gateway.urlOf(body.length < rest.length ? `${session}/parts` : session)
        await request(url, { method: 'POST', body: body as BodyInit })
        rest = rest.subarray(body.length)
      } catch (error) {
        // A proxy may hang up rather than answer, and a page may not read its answer. Then the part may have arrived.
        const { status } = error as { status?: number }
        if ((status ?? 413) !== 413 || body.length < 2 * PART.leastBytes || signal.aborted) throw error
        halved.set(gateway, { bytes: Math.ceil(body.length / 2), untilMs: Date.now() + PART.halvedMs })
        if (!status) throw error
      }
    }
  }

  poll().catch(lose)
  return (message) => send(message).catch(lose)
}
