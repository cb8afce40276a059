/** Events and changes, as server-sent events. */
import { once } from 'node:events'
import { toPlainJson } from '@psephos/core'
import { PsephosError, type EventOptions, type Ledger } from '@psephos/sdk'
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify'
import { ledgerOf, userOf } from './access.js'
import { SERVE_LIMITS } from './limits.js'
import { problemOf } from './problems.js'
import { parametersOf } from './requests.js'

/** A stream that is refused says so at once, so the status waits this long for it. */
const OPENING_MS = 1000
/** Proxies and clients give up on a silent connection. */
const HEARTBEAT_MS = 10_000
const HEADERS = { 'content-type': 'text/event-stream', 'cache-control': 'no-store', 'x-accel-buffering': 'no' }

const FILTERS = { events: 'name', changes: 'table' } as const
type Kind = keyof typeof FILTERS & keyof Ledger

const heightOr = (text: string | undefined): number | string | undefined =>
  /^\d{1,15}$/.test(text ?? '') ? Number(text) : text

function itemsFor(request: FastifyRequest, kind: Kind, signal: AbortSignal): AsyncIterable<{ cursor: string }> {
  const { from, until, ...filter } = parametersOf(request, 'contract', FILTERS[kind], 'from', 'until', 'timeoutMs')
  // A client that reconnects repeats its URL, `from` and all.
  const start = (request.headers['last-event-id'] as string | undefined) || from
  const options = { ...filter, from: heightOr(start), until: heightOr(until), signal }
  return ledgerOf(request)[kind](options as EventOptions)
}

interface Host {
  readonly stopping: AbortSignal
  explained(error: unknown): PsephosError
}

async function stream(kind: Kind, request: FastifyRequest, reply: FastifyReply, host: Host): Promise<void> {
  const { raw } = reply
  const gone = new AbortController()
  raw.once('close', () => gone.abort())

  function write(text: string): boolean {
    if (!raw.headersSent) reply.hijack().raw.writeHead(200, HEADERS)
    return raw.write(text)
  }

  const beat = (): unknown => raw.writableNeedDrain || write(':\n\n')
  const timers = [setTimeout(beat, OPENING_MS), setInterval(beat, HEARTBEAT_MS)]
  try {
    // An event's name is a contract's text, so it stays inside the JSON, where it cannot begin a line.
    for await (const item of itemsFor(request, kind, gone.signal)) {
      const hasRoom = write(`id: ${item.cursor}\ndata: ${JSON.stringify(toPlainJson(item))}\n\n`)
      if (!hasRoom) await once(raw, 'drain', { signal: gone.signal })
    }
    // Otherwise a stream that was cut short would pass for a whole one.
    host.stopping.throwIfAborted()
    write(':\n\n')
  } catch (error) {
    if (gone.signal.aborted) return void reply.hijack()
    if (!raw.headersSent) throw error
    write(`event: problem\ndata: ${JSON.stringify(problemOf(host.explained(error)))}\n\n`)
  } finally {
    timers.forEach(clearTimeout)
  }
  raw.end()
}

export function serveStreams(app: FastifyInstance, host: Host): void {
  for (const kind of Object.keys(FILTERS) as Kind[]) {
    app.get(`/v1/${kind}`, { exposeHeadRoute: false }, async (request, reply) => {
      const user = userOf(request)
      if (user.streams >= SERVE_LIMITS.streams) {
        throw new PsephosError('RATE_LIMITED', `a key may have ${SERVE_LIMITS.streams} streams open: close one`)
      }
      user.streams++
      await stream(kind, request, reply, host).finally(() => user.streams--)
    })
  }
}
