/**
 * Exact arithmetic. SQLite's own turns an integer that overflows into a float, so no statement uses it. A JavaScript
 * number counts as the decimal that it is written as, which is also how the ledger stores it.
 */
import { decodeKey, encodeKey, quote } from '@psephos/core/values'
import { badSql, overLimit } from './errors.js'
import { SQL_LIMITS } from './limits.js'

export class Fraction {
  constructor(
    readonly top: bigint,
    /** Above zero. */
    readonly bottom: bigint,
    /** A bigint went into it, so it may never become a float. */
    readonly isMoney: boolean,
  ) {}
}

export type Numeric = number | bigint | Fraction

const TOO_LARGE = 10n ** BigInt(SQL_LIMITS.digits)
/** Past this, a fraction of plain numbers is rounded to a double, or a sum of ratios would grow with every row. */
const FINEST = 10n ** 60n
const DECIMAL = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i

const abs = (value: bigint): bigint => (value < 0n ? -value : value)
const isSafe = (value: unknown): value is number => Number.isSafeInteger(value)

export function isNumeric(value: unknown): value is Numeric {
  return typeof value === 'number' || typeof value === 'bigint' || value instanceof Fraction
}

function tooLarge(): Error {
  return overLimit(`a number in SQL may have at most ${SQL_LIMITS.digits} digits`)
}

function checked(value: bigint): bigint {
  if (abs(value) >= TOO_LARGE) throw tooLarge()
  return value
}

function parseDecimal(text: string, isMoney: boolean): Fraction | undefined {
  const [, sign, whole, decimals = '', exponent = '0'] = DECIMAL.exec(text) ?? []
  if (sign === undefined) return undefined
  const shift = Number(exponent) - decimals.length
  if (text.length > SQL_LIMITS.digits + 2 || Math.abs(shift) > SQL_LIMITS.digits) throw tooLarge()
  const [digits, scale] = [BigInt(sign + whole + decimals), 10n ** BigInt(Math.abs(shift))]
  return shift < 0 ? new Fraction(digits, scale, isMoney) : new Fraction(digits * scale, 1n, isMoney)
}

export function fractionOf(value: Numeric): Fraction {
  if (value instanceof Fraction) return value
  if (typeof value === 'bigint' || isSafe(value)) return new Fraction(BigInt(value), 1n, typeof value === 'bigint')
  return parseDecimal(`${value}`, false)!
}

export function nearestDouble({ top, bottom }: Fraction): number {
  const shift = Math.max(0, 40 + `${bottom}`.length - `${top}`.length)
  return Number(`${(top * 10n ** BigInt(shift)) / bottom}e-${shift}`)
}

/** The simplest value that is exactly this. */
function settle(top: bigint, bottom: bigint, isMoney: boolean): Numeric {
  if (bottom === 0n) throw badSql('division by zero')
  let [divisor, rest] = [abs(bottom), abs(top)]
  while (rest !== 0n) [divisor, rest] = [rest, divisor % rest]
  if (bottom < 0n) divisor = -divisor
  const lowest = new Fraction(checked(top / divisor), checked(bottom / divisor), isMoney)
  if (lowest.bottom === 1n) return isMoney || !isSafe(Number(lowest.top)) ? lowest.top : Number(lowest.top)
  if (isMoney) return lowest
  const double = nearestDouble(lowest)
  if (!Number.isFinite(double)) throw tooLarge()
  const written = fractionOf(double)
  return lowest.bottom > FINEST || written.top * lowest.bottom === lowest.top * written.bottom ? double : lowest
}

/** Undefined if it is not a number. One with more digits than a double holds keeps them all. */
export function parseNumber(text: string): Numeric | undefined {
  const { top, bottom } = parseDecimal(text, false) ?? {}
  if (top === undefined) return undefined
  const plain = bottom! > FINEST ? Number(text) : settle(top, bottom!, false)
  const written = Number.isFinite(plain) && fractionOf(plain)
  return written && written.top * bottom! === top * written.bottom ? plain : settle(top, bottom!, true)
}

/** Digits in text are how JSON and the command line carry a bigint. */
export function numberIn(text: string): Numeric | undefined {
  return /^[+-]?\d{1,4000}$/.test(text) ? BigInt(text) : parseNumber(text)
}

export function toNumeric(value: unknown): Numeric {
  const numeric = typeof value === 'string' ? numberIn(value.trim()) : value
  if (isNumeric(numeric)) return numeric
  throw badSql(`expected a number, got ${typeof value === 'string' ? quote(value) : 'bytes'}`)
}

function operation(
  onSafe: (a: number, b: number) => number,
  onWhole: (a: bigint, b: bigint) => bigint,
  onFractions: (a: Fraction, b: Fraction) => [top: bigint, bottom: bigint],
): (a: Numeric, b: Numeric) => Numeric {
  return (a, b) => {
    if (isSafe(a) && isSafe(b)) {
      const result = onSafe(a, b)
      return isSafe(result) ? result + 0 : onWhole(BigInt(a), BigInt(b))
    }
    if ((typeof a === 'bigint' || isSafe(a)) && (typeof b === 'bigint' || isSafe(b)))
      return checked(onWhole(BigInt(a), BigInt(b)))
    const [x, y] = [fractionOf(a), fractionOf(b)]
    return settle(...onFractions(x, y), x.isMoney || y.isMoney)
  }
}

export const add = operation(
  (a, b) => a + b,
  (a, b) => a + b,
  (a, b) => [a.top * b.bottom + b.top * a.bottom, a.bottom * b.bottom],
)

export const multiply = operation(
  (a, b) => a * b,
  (a, b) => a * b,
  (a, b) => [a.top * b.top, a.bottom * b.bottom],
)

export function subtract(a: Numeric, b: Numeric): Numeric {
  return add(a, multiply(b, -1))
}

export function divide(a: Numeric, b: Numeric): Numeric {
  const [x, y] = [fractionOf(a), fractionOf(b)]
  return settle(x.top * y.bottom, x.bottom * y.top, x.isMoney || y.isMoney)
}

/** Drops the remainder. */
export function divideWhole(a: Numeric, b: Numeric): Numeric {
  const [x, y] = [fractionOf(a), fractionOf(b)]
  if (y.top === 0n) throw badSql('division by zero')
  return settle((x.top * y.bottom) / (x.bottom * y.top), 1n, x.isMoney || y.isMoney)
}

export function remainder(a: Numeric, b: Numeric): Numeric {
  return subtract(a, multiply(divideWhole(a, b), b))
}

export function signOf(value: Numeric): number {
  return Math.sign(Number(value instanceof Fraction ? value.top : value))
}

function floorOf(top: bigint, bottom: bigint): bigint {
  return top / bottom - (top % bottom < 0n ? 1n : 0n)
}

const ROUNDINGS = {
  floor: floorOf,
  ceil: (top: bigint, bottom: bigint) => -floorOf(-top, bottom),
  trunc: (top: bigint, bottom: bigint) => top / bottom,
  /** Halves go away from zero. */
  round: (top: bigint, bottom: bigint) => (2n * top + (top < 0n ? -bottom : bottom)) / (2n * bottom),
}

export function round(way: keyof typeof ROUNDINGS, value: Numeric, places: Numeric = 0): Numeric {
  const count = Number(places)
  if (!Number.isInteger(count) || Math.abs(count) > SQL_LIMITS.digits)
    throw badSql('expected a number of decimal places')
  const { top, bottom, isMoney } = fractionOf(value)
  const scale = 10n ** BigInt(Math.abs(count))
  return count < 0
    ? settle(ROUNDINGS[way](top, bottom * scale) * scale, 1n, isMoney)
    : settle(ROUNDINGS[way](top * scale, bottom), scale, isMoney)
}

/** The same value, as if it came from bigints or from plain numbers. */
export function recast(value: Numeric, isMoney: boolean): Numeric {
  const { top, bottom } = fractionOf(value)
  return settle(top, bottom, isMoney)
}

/** As a result has it: a fraction of money is a string of all its decimals. */
export function finish(value: Numeric): number | bigint | string {
  if (!(value instanceof Fraction)) return value
  if (!value.isMoney) return nearestDouble(value)
  const { top, bottom } = value
  // Only twos and fives divide a power of ten, and neither occurs more often than there are bits.
  const places = bottom.toString(2).length
  const scaled = abs(top) * 10n ** BigInt(places)
  if (scaled % bottom !== 0n) {
    const problem = `${quote(`${top}/${bottom}`)} has no exact decimal form: say how to round it, as in round(…, 2)`
    throw badSql(problem, 'INEXACT')
  }
  const digits = `${scaled / bottom}`.padStart(places + 1, '0')
  return `${top < 0n ? '-' : ''}${digits.slice(0, -places)}.${digits.slice(-places).replace(/0+$/, '')}`
}

/** Text that sorts as the numbers do: the terms of a continued fraction, of which every second counts downwards. */
export function rankOf(value: Numeric): string {
  let { top, bottom } = fractionOf(value)
  for (let rank = '', isDown = false; ; isDown = !isDown) {
    if (bottom === 0n) return rank + (isDown ? '!' : '~')
    const term = floorOf(top, bottom)
    rank += encodeKey(isDown ? -term : term)
    ;[top, bottom] = [bottom, top - term * bottom]
  }
}

/** Text from which `unpack` gives the value again. For whole numbers, it also sorts as they do. */
export function pack(value: Numeric): string {
  if (typeof value === 'bigint') return encodeKey(value)
  return typeof value === 'number' ? `n${value}` : `${value.isMoney ? 'm' : 'f'}${value.top}/${value.bottom}`
}

export function unpack(text: string): Numeric | undefined {
  if (!/^(\$\d{5,}|n[\d.e+-]+|[mf]-?\d+\/[1-9]\d*)$/.test(text)) return undefined
  if (text[0] === '$') return decodeKey(text) as bigint
  if (text[0] === 'n') return Number(text.slice(1))
  const [top, bottom] = text.slice(1).split('/').map(BigInt)
  return new Fraction(top!, bottom!, text[0] === 'm')
}
