/** `JSON.parse` rounds a number that has more digits than a double holds, and says nothing. */
import { InvalidValue, VALUE_LIMITS, within } from './text.js'

const SHOWN_LENGTH = 60

/**
 * Parses JSON that a person or another program wrote.
 * @throws SyntaxError, or InvalidValue for a number that would not read back as it was written
 */
export function parseExactJson(text: string): unknown {
  const json: unknown = JSON.parse(text)
  checkNumbers(text)
  return json
}

/**
 * For text that is known to be JSON.
 * @throws InvalidValue
 */
export function checkNumbers(text: string): void {
  // One pattern for a whole string would run out of stack on a long one.
  const tokens = /\\.|"|-?\d[\d.eE+-]*/g
  let isInString = false
  for (const { 0: token, index } of text.matchAll(tokens)) {
    if (token === '"') isInString = !isInString
    else if (!isInString && !isExact(token)) {
      const shown = token.length > SHOWN_LENGTH ? `${token.slice(0, SHOWN_LENGTH)}…` : token
      const problem = `the number ${shown} would be read as ${Number(token)}; for a bigint or text, put it in quotes`
      // No earlier number is infinite, so one that is marks the place.
      const marked: unknown = JSON.parse(`${text.slice(0, index)}1e999${text.slice(index + token.length)}`)
      throw placed(marked, new InvalidValue(problem), 0) ?? new InvalidValue(problem)
    }
  }
}

function isExact(token: string): boolean {
  const value = Number(token)
  return `${value}` === token || (Number.isFinite(value) && normalForm(`${value}`) === normalForm(token))
}

/** The same for every spelling of one size: `1.50`, `15e-1` and `0.15E1`. */
function normalForm(token: string): string {
  const [, whole = '', fraction = '', exponent = '0'] = /^-?(\d+)(?:\.(\d+))?(?:e(.+))?$/i.exec(token)!
  const digits = whole + fraction
  const first = digits.search(/[1-9]/)
  if (first < 0) return '0'
  let end = digits.length
  while (digits[end - 1] === '0') end--
  return `${digits.slice(first, end)}e${whole.length - first + Number(exponent)}`
}

function placed(json: unknown, error: InvalidValue, depth: number): unknown {
  if (json === Infinity) return error
  if (typeof json !== 'object' || json === null || depth === VALUE_LIMITS.depth) return undefined
  for (const [step, item] of Array.isArray(json) ? json.entries() : Object.entries(json)) {
    const found = placed(item, error, depth + 1)
    if (found) return within(step, found)
  }
  return undefined
}
