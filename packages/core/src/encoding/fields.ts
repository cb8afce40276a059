import type { Codec, Field } from './types.js'

/**
 * A codec for an array that is known to have one item for each field. Pages forbid code made from text, so this is
 * what browsers run. Node runs `fields-compiled.ts`, which must do just the same.
 */
export function fieldsCodec(fields: readonly Field[], isTuple: boolean): Codec<unknown> {
  return {
    write: (value, context) =>
      `[${fields.map(([name, codec]) => codec.write((value as Record<string, unknown>)[name], context)).join()}]`,
    read(json, context) {
      const values = fields.map(([, codec], at) => codec.read((json as unknown[])[at], context))
      return isTuple ? values : Object.fromEntries(fields.map(([name], at) => [name, values[at]]))
    },
  }
}
