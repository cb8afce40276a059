import type { GatewayAddress } from './address.js'

/** The connector shortens it further, once it has hidden whatever the page quotes of the request. */
const ERROR_PAGE_LENGTH = 20_000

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
  const socket = new WebSocket(gateway.socketUrl)
  socket.onmessage = ({ data }) => listener.received(String(data))
  socket.onclose = ({ reason }) => listener.lost(reason || 'the WebSocket closed')
  socket.onerror = () => listener.lost('the WebSocket failed')
  signal.addEventListener('abort', () => socket.close())
  return (message) => socket.send(message)
}

/** Long polling, where there is no WebSocket or a proxy forbids it. */
export const openPolling: OpenChannel = (gateway, listener, signal) => {
  let sessionUrl = ''

  async function request(url: string, init: RequestInit = {}): Promise<string> {
    // fetch keeps its listener on a signal until it is collected, so each request gets one of its own.
    const own = new AbortController()
    const abort = (): void => own.abort()
    signal.throwIfAborted()
    signal.addEventListener('abort', abort)
    try {
      const response = await fetch(url, { ...init, headers: gateway.headers, signal: own.signal, redirect: 'error' })
      const text = await response.text()
      if (!response.ok) throw new Error(`HTTP ${response.status} ${text.slice(0, ERROR_PAGE_LENGTH)}`)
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
    const sessions = gateway.urlOf('/sessions')
    const { session } = JSON.parse(await request(sessions, { method: 'POST' }).catch(explain)) as { session: string }
    sessionUrl = gateway.urlOf(`/sessions/${encodeURIComponent(session)}`)
    for (;;) listener.received(await request(sessionUrl))
  }

  poll().catch(lose)
  // A text body needs no CORS preflight, which would cost a round trip.
  return (body) => request(sessionUrl, { method: 'POST', body }).then(() => {}, lose)
}
