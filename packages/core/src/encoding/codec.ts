/**
 * The canonical encoding: JSON arrays of strings, whole numbers, booleans and null, as `JSON.stringify` writes them.
 * A record is the array of its fields, so there is no key order to disagree on. Hashes cover the encoding of a decoded
 * value and never the bytes that arrived, so one value has one hash.
 */

/** Input that does not have the expected shape. */
export class Malformed extends Error {}

/** `Context` carries tables that the values of one document share. */
export interface Codec<T, Context = unknown> {
  write: (value: T, context: Context) => unknown
  /** @throws Malformed */
  read: (json: unknown, context: Context) => T
}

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
type Values<F extends Fields> = { [Name in keyof F]: Infer<F[Name]> }

export function encode<T>(codec: Codec<T>, value: T): string {
  return JSON.stringify(codec.write(value, undefined))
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

function scalar<T>(expected: string, accepts: (json: unknown) => boolean): Codec<T> {
  return {
    write: (value) => value,
    read(json) {
      if (!accepts(json)) throw new Malformed(`expected ${expected}`)
      return json as T
    },
  }
}

export const integer = scalar<number>('a whole number', (json) => Number.isSafeInteger(json) && (json as number) >= 0)
export const boolean = scalar<boolean>('true or false', (json) => typeof json === 'boolean')
/** Left for a later step to check. */
export const unchecked = scalar<unknown>('anything', () => true)

export function text(maxLength = Infinity): Codec<string> {
  const expected = maxLength === Infinity ? 'text' : `text of at most ${maxLength} characters`
  return scalar(expected, (json) => typeof json === 'string' && json.length <= maxLength)
}

export function matching(expected: string, pattern: RegExp): Codec<string> {
  return scalar(expected, (json) => typeof json === 'string' && pattern.test(json))
}

export const hex32 = matching('64 lower-case hex digits', /^[0-9a-f]{64}$/)
export const hash32 = matching('a hash', /^[\w-]{43}$/)

export function literal<const T extends readonly (string | number)[]>(...values: T): Codec<T[number]> {
  return scalar(values.join(' or '), (json) => values.includes(json as string))
}

export function nullable<T, X>(inner: Codec<T, X>): Codec<T | null, X> {
  return {
    write: (value, context) => (value === null ? null : inner.write(value, context)),
    read: (json, context) => (json === null ? null : inner.read(json, context)),
  }
}

export function list<T, X>(item: Codec<T, X>, maxLength = Infinity): Codec<readonly T[], X> {
  return {
    write: (values, context) => values.map((value) => item.write(value, context)),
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
  return {
    write: (values, context) => items.map((item, index) => item.write(values[index], context)),
    read(json, context) {
      const values = fixedArray(json, items.length)
      return items.map((item, index) => item.read(values[index], context)) as never
    },
  }
}

export function record<F extends Fields>(fields: F): Codec<Values<F>, ContextOf<F[keyof F]>> {
  const names = Object.keys(fields)
  const codecs = Object.values(fields)
  return {
    write: (value, context) => codecs.map((codec, index) => codec.write(value[names[index]!], context)),
    read(json, context) {
      const values = fixedArray(json, names.length)
      const value: Record<string, unknown> = {}
      for (let index = 0; index < names.length; index++) {
        value[names[index]!] = codecs[index]!.read(values[index], context)
      }
      return value as Values<F>
    },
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
    Object.entries(variants).map(([type, fields]) => [type, record({ type: unchecked, ...fields })]),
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

function fixedArray(json: unknown, length: number): unknown[] {
  if (!Array.isArray(json) || json.length !== length) throw new Malformed(`expected ${length} fields`)
  return json
}
