/** `Context` carries tables that the values of one document share. */
export interface Codec<T, Context = unknown> {
  /** Gives JSON text. */
  write: (value: T, context: Context) => string
  /** @throws Malformed */
  read: (json: unknown, context: Context) => T
}

/** A tuple's fields are named by their positions. */
export type Field = readonly [name: string | number, codec: Codec<unknown>]
