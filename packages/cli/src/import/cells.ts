/** From the text of a cell to the plain JSON of a value, which `fromPlainJson` then types and checks. */
import { InvalidValue, own, parseExactJson, quote, type Descriptor } from '@psephos/core'
import { isDate, readDate, readNumber, type DateOrder, type DecimalMark } from './numbers.js'

export interface Spelling {
  decimal?: DecimalMark
  dates?: DateOrder
  /** Whether the cell's column holds dates. */
  isDated?: boolean
}

const BOOLEANS: Record<string, boolean> = {
  true: true,
  yes: true,
  y: true,
  1: true,
  false: false,
  no: false,
  n: false,
  0: false,
}
const SHORT_INTEGER = /^(0|-?[1-9]\d{0,14})$/

export function isNumeric({ type }: Descriptor): boolean {
  return type === 'int' || type === 'bigint' || type === 'number'
}

function numberIn(text: string, { type }: Descriptor, { decimal, dates, isDated }: Spelling): unknown {
  if (isDated && !isDate(text))
    throw new InvalidValue(`expected a date, as others in its column are, got ${quote(text)}`)
  if (SHORT_INTEGER.test(text)) return Number(text)
  const number = readNumber(text, decimal) ?? readDate(text, dates)?.toString()
  const kind = type === 'number' ? 'a number' : 'a whole number'
  if (number === undefined || (type !== 'number' && /^-?\d+\.\d+$/.test(number))) {
    throw new InvalidValue(`expected ${kind}, got ${quote(text)}`)
  }
  if (type !== 'number' && /e/i.test(number)) {
    throw new InvalidValue(`${quote(text)} may have been rounded by a spreadsheet: write all its digits`)
  }
  return type === 'bigint' ? number : parseExactJson(number)
}

function jsonIn(text: string, { type }: Descriptor): unknown {
  try {
    return parseExactJson(text)
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error
    // A secret's message must not quote the cell, and neither does the check that this is left to.
    if (type === 'secret' || (type === 'unknown' && !/^[[{]/.test(text))) return text
    throw new InvalidValue(
      `expected JSON, such as ${/array|tuple/.test(type) ? '["a", "b"]' : '{"a": 1}'}, got ${quote(text)}`,
    )
  }
}

/**
 * @param schema Without its `optional`.
 * @throws InvalidValue
 */
export function readCell(cell: string, schema: Descriptor, spelling: Spelling): unknown {
  if (schema.type === 'string') return cell
  const text = cell.trim()
  if (isNumeric(schema)) return numberIn(text, schema, spelling)
  switch (schema.type) {
    case 'user':
    case 'member':
      return text.toLowerCase()
    case 'boolean':
      return own(BOOLEANS, text.toLowerCase()) ?? text
    case 'enum': {
      const alike = schema.values.filter((value) => value.toLowerCase() === text.toLowerCase())
      return alike.length === 1 ? alike[0] : text
    }
    case 'bytes':
      return text
    default:
      return jsonIn(text, schema)
  }
}
