import { encodeValue } from '@psephos/core/values'
import { endFailuresBy, Failure, type End } from '../failure.js'
import { FAILED, Form } from './calls.js'

/** With no `Form`, it takes and gives texts. */
type Host = (op: number, a?: unknown, b?: unknown) => unknown

type Entry = (entry: number, args: unknown) => string

export interface Library {
  print(value: unknown): string
  refuse(answer: string): never
}

export let host: Host

export interface GuestEngine {
  host: Host
  end: End
  register(entry: Entry, library: Library): void
}

/** The engine offers its global only while the code loads. */
export function connect(entry: Entry, engine = (globalThis as unknown as { __psephos: GuestEngine }).__psephos): void {
  host = engine.host
  endFailuresBy(engine.end, report)
  engine.register(entry, { print: encodeValue, refuse })
}

/** What a call that has failed gives the replica. */
export function report({ reason, message, data, stack }: Failure): string {
  return FAILED + JSON.stringify([`${reason}`, message, encodeValue(data), `${stack}`])
}

/** What the replica refuses is thrown here, so that the error has the contract's own line. */
function refuse(answer: string): never {
  const [reason, message, data] = JSON.parse(answer.slice(1)) as [string, string, string]
  throw new Failure(reason, host(Form.echo + Form.answer, data), message)
}

/** Asks the replica for a value. `a` and `b` are texts, unless `op` has their `Form`. */
export function ask(op: number, a?: unknown, b?: unknown): unknown {
  return host(op + Form.answer, a, b)
}
