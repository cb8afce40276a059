/**
 * The canonical encoding: JSON arrays of strings, whole numbers, booleans and null, as `JSON.stringify` writes them.
 * A record is the array of its fields, so there is no key order to disagree on. Hashes cover the encoding of a decoded
 * value and never the bytes that arrived, so one value has one hash.
 */

import { fieldsCodec } from '#fields'
import type { Codec, Field } from './types.js'

export type { Codec }

/** Input that does not have the expected shape. */
export class Malformed extends Error {}

/* eslint-disable @typescript-eslint/no-explicit-any -- a codec is invariant in both of its parameters */
type AnyCodec = Codec<any, any>
export type Infer<C> = C extends Codec<infer T, any> ? T : never
type ContextOf<C extends AnyCodec> = (C extends Codec<any, infer X> ? (context: X) => void : never) extends (
  context: infer All,
) => void
  ? All
  : never
/* eslint-enable @typescript-eslint/no-explicit-any */

type Fields = Record<string, AnyCodec>
type Optional = { isOptional: true }
type Values<F extends Fields> = { [Name in keyof F as F[Name] extends Optional ? never : Name]: Infer<F[Name]> } & {
  [Name in keyof F as F[Name] extends Optional ? Name : never]?: Infer<F[Name]> | undefined
}

export function encode<T>(codec: Codec<T>, value: T): string {
  return codec.write(value, undefined)
}

/** @throws Malformed */
export function decode<T>(codec: Codec<T>, encoded: string): T {
  return codec.read(parseJson(encoded), undefined)
}

export function parseJson(encoded: string): unknown {
  try {
    return JSON.parse(encoded)
  } catch {
    throw new Malformed('expected JSON')
  }
}

function malformed(expected: string): never {
  throw new Malformed(`expected ${expected}`)
}

export const integer: Codec<number> = {
  write: (value) => `${value}`,
  read: (json) =>
    Number.isSafeInteger(json) && (json as number) >= 0 ? (json as number) : malformed('a whole number'),
}

export const boolean: Codec<boolean> = {
  write: (value) => `${value}`,
  read: (json) => (typeof json === 'boolean' ? json : malformed('true or false')),
}

/** Left for a later step to check. */
export const unchecked: Codec<unknown> = { write: (value) => JSON.stringify(value), read: (json) => json }

/** What `JSON.stringify` may escape. Testing for it costs less than the call. */
// eslint-disable-next-line no-control-regex
const NEEDS_ESCAPE = /[\0-\x1f"\\\ud800-\udfff]/

function writeText(value: string): string {
  return NEEDS_ESCAPE.test(value) ? JSON.stringify(value) : `"${value}"`
}

export function text(maxLength = Infinity): Codec<string> {
  const expected = maxLength === Infinity ? 'text' : `text of at most ${maxLength} characters`
  return {
    write: writeText,
    read: (json) => (typeof json === 'string' && json.length <= maxLength ? json : malformed(expected)),
  }
}

export function matching(expected: string, pattern: RegExp): Codec<string> {
  return {
    write: writeText,
    read: (json) => (typeof json === 'string' && pattern.test(json) ? json : malformed(expected)),
  }
}

export const hex32 = matching('64 lower-case hex digits', /^[0-9a-f]{64}$/)
export const hash32 = matching('a hash', /^[\w-]{43}$/)

export function literal<const T extends readonly (string | number)[]>(...values: T): Codec<T[number]> {
  const texts = values.map((value) => JSON.stringify(value))
  return {
    write: (value) => texts[values.indexOf(value)] ?? JSON.stringify(value),
    read: (json) => values[values.indexOf(json as string)] ?? malformed(values.join(' or ')),
  }
}

export function nullable<T, X>(inner: Codec<T, X>): Codec<T | null, X> {
  return {
    write: (value, context) => (value === null ? 'null' : inner.write(value, context)),
    read: (json, context) => (json === null ? null : inner.read(json, context)),
  }
}

/** For a record's last field. Without it, the record is written as if it had no such field. */
export function optional<T, X>(inner: Codec<T, X>): Codec<T, X> & Optional {
  return { ...inner, isOptional: true }
}

export function list<T, X>(item: Codec<T, X>, maxLength = Infinity): Codec<readonly T[], X> {
  return {
    write(values, context) {
      let written = '['
      for (let at = 0; at < values.length; at++) written += (at === 0 ? '' : ',') + item.write(values[at]!, context)
      return `${written}]`
    },
    read(json, context) {
      if (!Array.isArray(json)) throw new Malformed('expected a list')
      if (json.length > maxLength) throw new Malformed(`expected at most ${maxLength} items`)
      return json.map((value) => item.read(value, context))
    },
  }
}

export function tuple<const C extends AnyCodec[]>(
  ...items: C
): Codec<Readonly<{ [I in keyof C]: Infer<C[I]> }>, ContextOf<C[number]>> {
  return fixedArray([...items.entries()], true)
}

export function record<F extends Fields>(fields: F): Codec<Values<F>, ContextOf<F[keyof F]>> {
  const entries = Object.entries(fields)
  const whole = fixedArray(entries, false)
  const [name, last] = entries.at(-1) ?? []
  if (!last || !('isOptional' in last)) return whole
  const short = fixedArray(entries.slice(0, -1), false)
  return {
    write: (value, context) =>
      ((value as Record<string, unknown>)[name!] === undefined ? short : whole).write(value, context),
    read: (json, context) => (Array.isArray(json) && json.length < entries.length ? short : whole).read(json, context),
  }
}

/** One of several records, told apart by a leading `type` field. */
export function union<U extends Record<string, Fields>>(
  variants: U,
): Codec<
  { [Type in keyof U]: { type: Type } & Values<U[Type]> }[keyof U],
  ContextOf<{ [Type in keyof U]: U[Type][keyof U[Type]] }[keyof U]>
> {
  const codecs = new Map<unknown, AnyCodec>(
    Object.entries(variants).map(([type, fields]) => [type, record({ type: literal(type), ...fields })]),
  )
  return {
    write: (value, context) => codecs.get(value.type)!.write(value, context),
    read(json, context) {
      const codec = Array.isArray(json) && codecs.get(json[0])
      if (!codec) throw new Malformed(`expected one of ${Object.keys(variants).join(', ')}`)
      return codec.read(json, context)
    },
  }
}

/** A codec for `T` by way of another shape. `from` may throw `Malformed`. */
export function mapped<S, T, X>(inner: Codec<S, X>, from: (shape: S) => T, to: (value: T) => S): Codec<T, X> {
  return {
    write: (value, context) => inner.write(to(value), context),
    read: (json, context) => from(inner.read(json, context)),
  }
}

function fixedArray(fields: readonly Field[], isTuple: boolean): AnyCodec {
  const { write, read } = fieldsCodec(fields, isTuple)
  const { length } = fields
  return {
    write,
    read: (json, context) =>
      Array.isArray(json) && json.length === length ? read(json, context) : malformed(`${length} fields`),
  }
}
