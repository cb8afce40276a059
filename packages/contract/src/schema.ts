import {
  checkValue,
  InvalidValue,
  toJsonSchema,
  type Descriptor,
  type JsonSchema,
  type Secret,
} from '@psephos/core/values'

type Validation<T> = { readonly value: T; readonly issues?: undefined } | { readonly issues: readonly Issue[] }
interface Issue {
  readonly message: string
}

/** The type of a value, as TypeScript and every replica check it. It is also a Standard Schema. */
export class Schema<T = unknown> {
  constructor(readonly descriptor: Descriptor) {}

  /** Describes the value's plain JSON, in which bigints and bytes are strings. */
  toJsonSchema(): JsonSchema {
    return toJsonSchema(this.descriptor)
  }

  get '~standard'(): {
    readonly version: 1
    readonly vendor: 'psephos'
    readonly validate: (value: unknown) => Validation<T>
    readonly types?: { readonly input: T; readonly output: T }
  } {
    const validate = (value: unknown): Validation<T> => {
      try {
        checkValue(this.descriptor, value)
        return { value: value as T }
      } catch (error) {
        if (error instanceof InvalidValue) return { issues: [{ message: error.message }] }
        throw error
      }
    }
    return { version: 1, vendor: 'psephos', validate }
  }
}

export type Infer<S> = S extends Schema<infer T> ? T : never

export type Fields = Readonly<Record<string, Schema>>

type Flat<T> = { [K in keyof T]: T[K] } & {}
type OptionalNames<F> = { [K in keyof F]: undefined extends Infer<F[K]> ? K : never }[keyof F]

/** The object that a set of fields describes. */
export type Shape<F> = Flat<
  { -readonly [K in Exclude<keyof F, OptionalNames<F>>]: Infer<F[K]> } & {
    -readonly [K in OptionalNames<F>]?: Infer<F[K]>
  }
>

/** The one contract that may claim a call. Two shards may have one name, but never one genesis hash. */
export interface Destination {
  genesisHash: string
  contract: string
}

/** Inclusive. */
interface Bounds<T = number> {
  min?: T
  max?: T
}

export function descriptorOf(schema: Schema): Descriptor {
  if (!schema?.descriptor)
    throw new TypeError('expected a schema such as t.string() or t.object({ … }), with its parentheses')
  return schema.descriptor
}

export function mapValues<T, U>(object: Readonly<Record<string, T>>, change: (value: T) => U): Record<string, U> {
  return Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value)]))
}

function oneOf<const V extends string>(values: readonly V[]): Schema<V>
function oneOf<const V extends readonly string[]>(...values: V): Schema<V[number]>
function oneOf(...values: (string | readonly string[])[]): Schema<string> {
  return new Schema({ type: 'enum', values: values.flat() })
}

export const t = {
  /** `min` and `max` bound its length. */
  string: (bounds?: Bounds): Schema<string> => new Schema({ ...bounds, type: 'string' }),
  /** A whole number that a double holds exactly. */
  int: (bounds?: Bounds): Schema<number> => new Schema({ ...bounds, type: 'int' }),
  /** Any finite number. Money belongs in `t.bigint()`. */
  number: (bounds?: Bounds): Schema<number> => new Schema({ ...bounds, type: 'number' }),
  bigint: (bounds?: Bounds<bigint>): Schema<bigint> =>
    new Schema({ ...bounds, type: 'bigint', min: bounds?.min?.toString(), max: bounds?.max?.toString() }),
  boolean: (): Schema<boolean> => new Schema({ type: 'boolean' }),
  bytes: (bounds?: Bounds): Schema<Uint8Array> => new Schema({ ...bounds, type: 'bytes' }),
  enum: oneOf,
  array: <T>(item: Schema<T>, bounds?: Bounds): Schema<T[]> =>
    new Schema({ ...bounds, type: 'array', of: descriptorOf(item) }),
  tuple: <S extends Schema[]>(...items: S): Schema<{ [I in keyof S]: Infer<S[I]> }> =>
    new Schema({ type: 'tuple', items: items.map(descriptorOf) }),
  /** These fields and no others. */
  object<F extends Fields>(fields: F): Schema<Shape<F>> {
    if (fields instanceof Schema)
      throw new TypeError('expected fields such as { to: t.user() }, with no t.object around')
    return new Schema({ type: 'object', fields: mapValues(fields, descriptorOf) })
  },
  /** Any string keys, with values of one type. */
  record: <T>(value: Schema<T>): Schema<Record<string, T>> => new Schema({ type: 'record', of: descriptorOf(value) }),
  optional: <T>(inner: Schema<T>): Schema<T | undefined> => new Schema({ type: 'optional', of: descriptorOf(inner) }),
  /** An id such as `alice@acme`. Whether that user is enrolled is for `ctx.user` to say. */
  user: (): Schema<string> => new Schema({ type: 'user' }),
  member: (): Schema<string> => new Schema({ type: 'member' }),
  /** Made by `ledger.encrypt`. Contracts, policies and nodes see only its recipients' names. */
  secret: <T = unknown>(plain?: Schema<T>): Schema<Secret<T>> =>
    new Schema({ type: 'secret', of: plain ? descriptorOf(plain) : { type: 'unknown' } }),
  /** For the argument `destination` of a method whose calls a contract in another shard takes with `ctx.claim`. */
  destination: (): Schema<Destination> =>
    t.object({ genesisHash: t.string({ min: 64, max: 64 }), contract: t.string({ min: 1, max: 200 }) }),
  /** Any value that can be stored. */
  unknown: (): Schema<unknown> => new Schema({ type: 'unknown' }),
}
