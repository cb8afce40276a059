import { InvalidValue, parseExactJson } from '@psephos/core/values'
import type * as v from 'valibot'
import { checkShape, FileError } from './shape.js'

export * from './shape.js'

/** @throws FileError */
export function parseJsonFile<S extends v.GenericSchema>(schema: S, text: string, source: string): v.InferOutput<S> {
  let json: unknown
  try {
    json = parseExactJson(text)
  } catch (error) {
    if (error instanceof InvalidValue) {
      throw new FileError(
        `${source}: ${error.path || 'it'} has a number that would be rounded: put it in quotes, or shorten it`,
      )
    }
    // The parser's own message quotes the text, which may be a secret.
    const position = /at position \d+/.exec((error as Error).message)
    throw new FileError(`${source} is not JSON in UTF-8${position ? `: the fault is ${position[0]}` : ''}`)
  }
  return checkShape(schema, json, source)
}
