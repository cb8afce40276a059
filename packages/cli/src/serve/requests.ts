/** Reads what a request brings besides its path. */
import { fromPlainJson, InvalidValue, own, parseExactJson, quote, type Descriptor } from '@psephos/core'
import { invalidArgument } from '@psephos/sdk/error'
import type { FastifyRequest } from 'fastify'

const utf8 = new TextDecoder('utf-8', { fatal: true })

/** Whatever its type is said to be: `curl -d` calls JSON a form. */
export function parseBody(bytes: Buffer): unknown {
  try {
    const text = utf8.decode(bytes)
    return /\S/.test(text) ? parseExactJson(text) : undefined
  } catch (error) {
    if (error instanceof InvalidValue) throw error
    throw invalidArgument('', `the body is not JSON in UTF-8: ${(error as Error).message}`)
  }
}

/** No body is an empty object. */
export const bodyOf = ({ body }: FastifyRequest): unknown => (body === undefined ? {} : body)

/** @param what Begins an error's message. */
export function typed<T>(schema: Descriptor, json: unknown, what: string, path = ''): T {
  try {
    return fromPlainJson(schema, json) as T
  } catch (error) {
    if (!(error instanceof InvalidValue)) throw error
    const wrong = invalidArgument('', `${what}: ${error.message}`)
    throw Object.assign(wrong, { path: [path, error.path].filter(Boolean).join('.') })
  }
}

/** The parameters that a URL may have, as OpenAPI describes them. */
export const PARAMETERS = {
  shard: { type: 'string', description: "A linked shard, in place of the server's own." },
  timeoutMs: { type: 'integer', description: "How long to keep trying, and a transaction's deadline." },
  at: { type: 'integer', description: 'Reads the state after the sealed block at this height.' },
  maxRows: { type: 'integer', description: 'A result with more rows is an error.' },
  deadline: { type: 'integer', description: "An OUTCOME_UNKNOWN problem's, by which it can be found dropped." },
  idempotencyKey: { type: 'string', description: 'The Idempotency-Key that the call had.' },
  sealed: { type: 'boolean', description: 'Waits for its block, so that the proof shows its place too.' },
  contract: { type: 'string', description: "Only this contract's." },
  name: { type: 'string', description: 'Only events of this name.' },
  table: { type: 'string', description: "Only this table's." },
  from: { type: 'string', description: 'A height, a cursor to go on after, or `now`. By default, the beginning.' },
  until: { type: 'string', description: 'A height, or `now`. Without it the stream has no end.' },
} as const

export type Parameter = keyof typeof PARAMETERS
type Types = { integer: number; boolean: boolean; string: string }
type Parameters<Name extends Parameter> = { [N in Name]?: Types[(typeof PARAMETERS)[N]['type']] }

function parseParameter(name: Parameter, text: string | string[]): Types[keyof Types] {
  if (typeof text !== 'string') throw invalidArgument(name, 'it is given twice')
  const { type } = PARAMETERS[name]
  if (type === 'string') return text
  if (type === 'integer' && /^\d{1,15}$/.test(text)) return Number(text)
  if (type === 'boolean' && /^(true|false)$/i.test(text)) return text.toLowerCase() === 'true'
  throw invalidArgument(name, `expected ${type === 'integer' ? 'a whole number' : 'true or false'}, got ${quote(text)}`)
}

/** Every route takes it. */
export function shardOf({ query }: FastifyRequest): string | undefined {
  const { shard } = query as { shard?: string | string[] }
  return shard === undefined ? undefined : (parseParameter('shard', shard) as string)
}

/** Any other is refused: an idempotency key that was put there by mistake would let a repeat pay twice. */
export function parametersOf<Name extends Parameter>(request: FastifyRequest, ...known: Name[]): Parameters<Name> {
  const parsed: Record<string, unknown> = {}
  for (const [name, text] of Object.entries(request.query as Record<string, string | string[]>)) {
    if (name === 'shard') continue
    if (!known.includes(name as Name)) {
      const hint = own(PARAMETERS, name) === PARAMETERS.idempotencyKey ? '; send the header Idempotency-Key' : ''
      throw invalidArgument(
        '',
        `the URL has no parameter ${quote(name)} here; it has: ${[...known, 'shard'].join(', ')}${hint}`,
      )
    }
    parsed[name] = parseParameter(name as Name, text)
  }
  return parsed as Parameters<Name>
}

/** Bare, or in the quotes of a structured field. */
export function idempotencyKeyOf({ headers }: FastifyRequest): string | undefined {
  const text = headers['idempotency-key'] as string | undefined
  if (text === undefined) return undefined
  // Clients differ in how they encode any other character, so one key could arrive as two.
  if (!/^[ -~]+$/.test(text)) throw invalidArgument('Idempotency-Key', 'expected text in printable ASCII')
  return /^"((?:[^"\\]|\\["\\])*)"$/.exec(text)?.[1]!.replace(/\\(.)/g, '$1') ?? text
}
