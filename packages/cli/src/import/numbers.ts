/** Numbers and dates as people write them. What could be read in two ways is refused, unless something settles it. */
import { InvalidValue, quote } from '@psephos/core'

export type DecimalMark = '.' | ','
export type DateOrder = 'ymd' | 'dmy' | 'mdy'

const PLAIN = /^-?\d+$/
/** A thousand and more, or a fraction with three places. */
const AMBIGUOUS = /^[1-9]\d{0,2}[.,]\d{3}$/
const SPACING = /[ '’\u00a0\u2009\u202f]/g
const formOf = (mark: string, groups: string): RegExp =>
  new RegExp(
    String.raw`^(\d*|[1-9]\d{0,2}(?:[${groups}]\d{3})+|[1-9]\d?(?:[${groups}]\d\d)+[${groups}]\d{3})(?:[${mark}](\d*))?(e[+-]?\d+)?$`,
    'i',
  )
const FORMS = { '.': formOf('.', ', '), ',': formOf(',', '. ') }

/** Accounts also write `(5)` and `5-`. */
const NEGATIVE = /^[-−](.*)|^\((.*)\)$|^(.*)-$/

function unsigned(text: string): string {
  const [, ...bodies] = NEGATIVE.exec(text) ?? []
  return (bodies.find((body) => body !== undefined) ?? text.replace(/^\+/, '')).replace(SPACING, ' ')
}

function marksOf(text: string): DecimalMark[] {
  const body = unsigned(text)
  return /^[.,]?\d/.test(body) ? (['.', ','] as const).filter((mark) => FORMS[mark].test(body)) : []
}

/** The marks with which, alone, some of these can be read: `0.5` and `1,234,567` both show a decimal point. */
export function marksShownBy(texts: Iterable<string>): DecimalMark[] {
  const shown = new Set<DecimalMark>()
  for (const text of texts) {
    const marks = PLAIN.test(text) ? [] : marksOf(text)
    if (marks.length === 1) shown.add(marks[0]!)
  }
  return [...shown]
}

/**
 * The number as JSON would have it, or undefined if the text is none.
 * @param mark Settles an ambiguous one.
 */
export function readNumber(text: string, mark: DecimalMark | undefined): string | undefined {
  const marks = marksOf(text)
  if (marks.length === 0) return undefined
  const body = unsigned(text)
  if (mark === undefined && AMBIGUOUS.test(body)) {
    const readings = `${body.replace(/\D/, '')} or ${body.replace(',', '.')}`
    throw new InvalidValue(`${quote(text)} could be ${readings}: give --decimal point or --decimal comma`)
  }
  const [, whole, fraction = '', exponent = ''] = FORMS[marks.length === 1 ? marks[0]! : (mark ?? '.')].exec(body)!
  const digits = (whole!.replace(/\D/g, '').replace(/^0+/, '') || '0') + (/[1-9]/.test(fraction) ? `.${fraction}` : '')
  return (NEGATIVE.test(text) && digits !== '0' ? '-' : '') + digits + exponent
}

/** A spelling that `readNumber` takes for this number, whatever it is told. */
export function writeNumber(value: number | bigint): string {
  const text = `${value}`
  return AMBIGUOUS.test(unsigned(text)) ? `${text}0` : text
}

const DATE =
  /^(\d{1,4})([-/.])(\d\d?)\2(\d{1,4})(?:[T ](\d\d?):(\d\d)(?::(\d\d)(?:\.(\d{1,3})0*)?)?(?: ?([AP])M)? ?(Z|UTC|[+-]\d\d:?\d\d)?)?$/i

const MONTHS = 'january february march april may june july august september october november december'.split(' ')
const NAMED_MONTH = /^(?:(\d\d?)[ -]([a-z]{3,9})|([a-z]{3,9}) (\d\d?),?)[ -](\d{4})/i

/** `31 Jan 2027` and `January 31, 2027` as `2027-1-31`. */
function withoutNames(text: string): string {
  return text.replace(NAMED_MONTH, (whole, ...[dayFirst, nameSecond, name = nameSecond, day = dayFirst, year]) => {
    const month = MONTHS.findIndex((month) => month.startsWith(name.toLowerCase())) + 1
    return month > 0 ? `${year}-${month}-${day}` : whole
  })
}

export function isDate(text: string): boolean {
  return DATE.test(withoutNames(text)) && marksOf(text).length === 0
}

/** Milliseconds since 1970, or undefined if the text is no date. With no offset, a time is in UTC. */
export function readDate(text: string, order: DateOrder | undefined): number | undefined {
  const [, a, , b, c, hour = '0', minute = '0', second = '0', fraction = '', half, zone = ''] =
    DATE.exec(withoutNames(text)) ?? []
  if (a === undefined) return undefined
  const refuse = (problem: string): never => {
    throw new InvalidValue(`${quote(text)} ${problem}`)
  }
  if (!order) refuse('is a date, and a number is expected: for milliseconds since 1970, give --dates ymd, dmy or mdy')
  if (a.length < 4 && order === 'ymd') refuse('does not begin with its year: give --dates dmy or --dates mdy')
  const [year, month, day] = a.length === 4 ? [a, b!, c!] : order === 'dmy' ? [c!, b!, a] : [c!, a, b!]
  if (year.length < 4) refuse('could be in any century: write its year in full')
  const hours = half && +hour <= 12 ? (+hour % 12) + (/p/i.test(half) ? 12 : 0) : +hour
  const two = (part: string | number): string => `${part}`.padStart(2, '0')
  const local = `${year}-${two(month)}-${two(day)}T${two(hours)}:${two(minute)}:${two(second)}.${fraction.padEnd(3, '0')}`
  const timeMs = Date.parse(local + (/^[+-]/.test(zone) ? zone.replace(/:?(\d\d)$/, ':$1') : 'Z'))
  // Date.parse takes 30 February for a day in March.
  if (Number.isNaN(timeMs) || !new Date(`${local}Z`).toISOString().startsWith(local)) refuse('is no real date or time')
  return timeMs
}
