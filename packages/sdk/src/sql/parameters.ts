/** A statement's parameters. They are bound, and never become part of its text. */
import { encodeValue, isPlainObject, own } from '@psephos/core/values'
import { faithfully } from '../calls/values.js'
import { invalidArgument } from '../error.js'
import { toCell } from './columns.js'
import type { Value } from './engine/sqlite.js'
import type { Kind } from './translate/terms.js'
import type { SqlParameters } from './types.js'

export interface Parameter {
  given: unknown
  value: Value
  kind: Kind
  spells?: Kind | undefined
}

/** The kind of the number that this text is, if it is one. */
export function spelling(text: string): Kind | undefined {
  return /^[+-]?\d+$/.test(text) ? 'bigint' : /^[+-]?\d*\.\d+$/.test(text) ? 'fraction' : undefined
}

function parameterOf(given: unknown, path: string): Parameter {
  if (given === undefined) throw invalidArgument(path, 'it is missing; for NULL, pass null')
  if (Number.isInteger(given) && !Number.isSafeInteger(given))
    throw invalidArgument(path, 'a number this large has lost digits: pass a bigint, or its digits as text')
  if (typeof given === 'string' && !given.isWellFormed()) throw invalidArgument(path, 'expected well-formed text')
  if (typeof given !== 'string') faithfully(path, () => encodeValue(given))
  const value = toCell(given)
  if (typeof value === 'boolean') return { given, value: Number(value), kind: 'boolean' }
  if (typeof value === 'string') return { given, value, kind: 'text', spells: spelling(value) }
  if (typeof value === 'number') return { given, value, kind: Number.isInteger(value) ? 'integer' : 'number' }
  return { given, value, kind: value === null ? 'null' : typeof value === 'bigint' ? 'bigint' : 'bytes' }
}

/** @param names For each slot, its name. A numbered one has none. */
export function parametersOf(names: readonly (string | undefined)[], given: SqlParameters): Parameter[] {
  if (names.some((name) => name !== undefined)) {
    if (!isPlainObject(given)) throw invalidArgument('parameters', `expected an object with: ${names.join(', ')}`)
    return names.map((name) => parameterOf(own(given, name!), `parameters.${name}`))
  }
  const list = isPlainObject(given) && Object.keys(given).length === 0 ? [] : given
  if (!Array.isArray(list)) throw invalidArgument('parameters', `expected an array of ${names.length}`)
  if (list.length !== names.length)
    throw invalidArgument('parameters', `the statement takes ${names.length}, and was given ${list.length}`)
  return Array.from(list, (value: unknown, at) => parameterOf(value, `parameters[${at}]`))
}
