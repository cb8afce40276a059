import { encodeValue, parseBytes } from '@psephos/core/values'
import { endFailuresBy, Failure, type End } from '../failure.js'
import { FAILED } from './calls.js'

/** The replica turns a 32-bit integer into text, which is slow in here. */
type Host = (op: number, a?: string | number, b?: string) => string | undefined

export let host: Host

export interface GuestEngine {
  host: Host
  end: End
  register(entry: (input: string) => string): void
}

/** The engine offers its global only while the code loads. */
export function connect(
  entry: (input: string) => string,
  engine = (globalThis as unknown as { __psephos: GuestEngine }).__psephos,
): void {
  host = engine.host
  endFailuresBy(engine.end, report)
  engine.register(entry)
}

/** What a call that has failed gives the replica. */
export function report({ reason, message, data, stack }: Failure): string {
  return FAILED + JSON.stringify([`${reason}`, message, encodeValue(data), `${stack}`])
}

/** Asks the replica. What it refuses is thrown here, so that the error has the contract's own line. */
export function ask(op: number, a?: string | number, b?: string): unknown {
  const answer = host(op, a, b)
  if (answer === undefined) return undefined
  if (answer[0] !== FAILED) return parse(answer)
  const [reason, message, data] = JSON.parse(answer.slice(1)) as [string, string, string]
  throw new Failure(reason, parse(data), message)
}

/** `decodeValue` without its checks, which cost much in the sandbox: the replica sends only what it has checked. */
export function parse(text: string): unknown {
  if (text.startsWith('{"$n"')) return BigInt(text.slice(7, -2))
  return text.includes('"$') ? revive(JSON.parse(text)) : JSON.parse(text)
}

function revive(parsed: unknown): unknown {
  const json = parsed as Record<string, unknown> & { $n?: string; $b?: string }
  if (json.$n !== undefined) return BigInt(json.$n)
  if (typeof json !== 'object') return json
  if (json.$b !== undefined) return parseBytes(json.$b)
  if (json.$u !== undefined) return undefined
  let escaped = false
  for (const key in json) {
    const item = json[key]
    if (typeof item === 'object' && item !== null) json[key] = revive(item)
    if (key[0] === '$') escaped = true
  }
  if (!escaped) return json
  return Object.fromEntries(Object.entries(json).map(([key, item]) => [key[0] === '$' ? key.slice(1) : key, item]))
}
