// The functions of `Math` whose last bit differs between QuickJS's C library and V8, by the algorithms of Sun's fdlibm,
// which V8 uses. Node's own cannot stand in: they are compiled C, and not promised to be the same on every processor.
// JavaScript's arithmetic and `Math.sqrt` are.

const bits = new DataView(new ArrayBuffer(8))

/** The upper word of |x|. */
function high(x: number): number {
  bits.setFloat64(0, x)
  return bits.getInt32(0) & 0x7fffffff
}

/** The number with this upper word, and the lower word of `x`. */
function withHigh(word: number, x = 0): number {
  bits.setFloat64(0, x)
  bits.setInt32(0, word)
  return bits.getFloat64(0)
}

const twoTo = (power: number): number => withHigh((0x3ff + power) << 20)
const signed = (size: number, like: number): number => (like < 0 ? -size : size)
const polynomial = (x: number, coefficients: readonly number[]): number =>
  coefficients.reduceRight((sum, coefficient) => coefficient + x * sum)

const LN2_HIGH = 0.6931471803691238
const LN2_LOW = 1.9082149292705877e-10
const LARGEST_EXPONENT = 709.782712893384
const EXP = [
  0.16666666666666602, -0.0027777777777015593, 0.00006613756321437934, -0.0000016533902205465252, 4.1381367970572385e-8,
]
const EXPM1 = [
  1, -0.03333333333333313, 0.0015873015872548146, -0.0000793650757867488, 0.000004008217827329362,
  -2.0109921818362437e-7,
]
const LOG = [
  0.6666666666666735, 0.3999999999940942, 0.2857142874366239, 0.22222198432149784, 0.1818357216161805,
  0.15313837699209373, 0.14798198605116586,
]
const LOG_ODD = LOG.filter((_, index) => index % 2 === 0)
const LOG_EVEN = LOG.filter((_, index) => index % 2 === 1)

/** x = k ln 2 + upper - lower */
function reduceByLn2(x: number): [k: number, upper: number, lower: number] {
  if (high(x) <= 0x3fd62e42) return [0, x, 0]
  const k = high(x) < 0x3ff0a2b2 ? signed(1, x) : Math.trunc(Math.LOG2E * x + signed(0.5, x))
  return [k, x - k * LN2_HIGH, k * LN2_LOW]
}

function exp(x: number): number {
  if (x > LARGEST_EXPONENT) return Infinity
  if (x < -745.1332191019411) return 0
  if (x === 1) return Math.E
  if (Number.isNaN(x) || high(x) < 0x3e300000) return 1 + x
  const [k, upper, lower] = reduceByLn2(x)
  const r = upper - lower
  const c = r - r * r * polynomial(r * r, EXP)
  if (k === 0) return 1 - ((r * c) / (c - 2) - r)
  const y = 1 - (lower - (r * c) / (2 - c) - upper)
  if (k === 1024) return y * 2 * twoTo(1023)
  return k >= -1021 ? y * twoTo(k) : y * twoTo(k + 1000) * twoTo(-1000)
}

/** For -2 < x < 45. */
function expm1(x: number): number {
  if (high(x) < 0x3c900000) return x
  const [k, upper, lower] = reduceByLn2(x)
  const r = upper - lower
  const c = upper - r - lower
  const halfSquare = r * (0.5 * r)
  const series = polynomial(halfSquare, EXPM1)
  const t = 3 - series * (0.5 * r)
  const rough = halfSquare * ((series - t) / (6 - r * t))
  if (k === 0) return r - (r * rough - halfSquare)
  const e = r * (rough - c) - c - halfSquare
  if (k === -1) return 0.5 * (r - e) - 0.5
  if (k === 1) return r < -0.25 ? -2 * (e - (r + 0.5)) : 1 + 2 * (r - e)
  if (k <= -2 || k > 56) return (1 - (e - r)) * twoTo(k) - 1
  return (k < 20 ? 1 - twoTo(-k) - (e - r) : r - (e + twoTo(-k)) + 1) * twoTo(k)
}

/** The binary exponent of a positive x, the upper 20 bits of its fraction, and a normal number with that fraction. */
function split(x: number): [k: number, fraction: number, normal: number] {
  const shift = high(x) < 0x00100000 ? 54 : 0
  const normal = x * twoTo(shift)
  return [(high(normal) >> 20) - 1023 - shift, high(normal) & 0xfffff, normal]
}

const isOrdinary = (x: number): boolean => x > 0 && x < Infinity
const logAtEdge = (x: number): number => (x === 0 ? -Infinity : x < 0 ? NaN : x)

function log(x: number): number {
  if (!isOrdinary(x)) return logAtEdge(x)
  const [exponent, fraction, normal] = split(x)
  const carry = (fraction + 0x95f64) & 0x100000
  const k = exponent + (carry >> 20)
  const f = withHigh(fraction | (carry ^ 0x3ff00000), normal) - 1
  if (((2 + fraction) & 0xfffff) < 3) return k * LN2_HIGH - (f * f * (0.5 - (1 / 3) * f) - k * LN2_LOW - f)
  const s = f / (2 + f)
  const z = s * s
  const rest = z * polynomial(z * z, LOG_ODD) + z * z * polynomial(z * z, LOG_EVEN)
  if (((fraction - 0x6147a) | (0x6b851 - fraction)) <= 0) return k * LN2_HIGH - (s * (f - rest) - k * LN2_LOW - f)
  const halfSquare = 0.5 * f * f
  return k * LN2_HIGH - (halfSquare - (s * (halfSquare + rest) + k * LN2_LOW) - f)
}

function log10(x: number): number {
  if (!isOrdinary(x)) return logAtEdge(x)
  const [k, fraction, normal] = split(x)
  const below = k < 0 ? 1 : 0
  const rest = log(withHigh(fraction | ((0x3ff - below) << 20), normal))
  return (k + below) * 3.694239077158931e-13 + Math.LOG10E * rest + (k + below) * 0.30102999566361177
}

function log1p(x: number): number {
  if (!isOrdinary(1 + x)) return logAtEdge(1 + x)
  if (high(x) < 0x3e200000) return high(x) < 0x3c900000 ? x : x - x * x * 0.5
  let [k, c, f, fraction] = [0, 0, x, 1]
  if (high(x) >= (x > 0 ? 0x3fda827a : 0x3fd2bec5)) {
    const u = high(x) < 0x43400000 ? 1 + x : x
    ;[k, fraction] = split(u)
    if (high(x) < 0x43400000) c = (k > 0 ? 1 - (u - x) : x - (u - 1)) / u
    const isLow = fraction < 0x6a09e
    f = withHigh(fraction | (isLow ? 0x3ff00000 : 0x3fe00000), u) - 1
    if (!isLow) [k, fraction] = [k + 1, (0x100000 - fraction) >> 2]
  }
  const halfSquare = 0.5 * f * f
  const lower = k * LN2_LOW + c
  if (fraction === 0) return k * LN2_HIGH - (halfSquare * (1 - (2 / 3) * f) - lower - f)
  const s = f / (2 + f)
  return k * LN2_HIGH - (halfSquare - (s * (halfSquare + s * s * polynomial(s * s, LOG)) + lower) - f)
}

/** e^size / 2, which is finite a little further than e^size. */
function halfExp(size: number, isDirect: boolean): number {
  if (isDirect) return 0.5 * exp(size)
  const root = exp(0.5 * size)
  return 0.5 * root * root
}

function sinh(x: number): number {
  const size = Math.abs(x)
  if (size < twoTo(-28)) return x
  if (!(size < 22)) return signed(halfExp(size, size <= 709.7822265625), x)
  const t = expm1(size)
  return signed(0.5, x) * (size < 1 ? 2 * t - (t * t) / (t + 1) : t + t / (t + 1))
}

function cosh(x: number): number {
  const size = Math.abs(x)
  if (!(size < 22)) return halfExp(size, high(x) < 0x40862e42)
  if (high(x) >= 0x3fd62e43) return 0.5 * exp(size) + 0.5 / exp(size)
  const t = expm1(size)
  return 1 + (t * t) / (2 * (1 + t))
}

function tanh(x: number): number {
  const size = Math.abs(x)
  if (!(size >= twoTo(-28))) return x
  if (size >= 22) return signed(1, x)
  const t = expm1(size >= 1 ? 2 * size : -2 * size)
  return signed(size >= 1 ? 1 - 2 / (t + 2) : -t / (t + 2), x)
}

function asinh(x: number): number {
  const size = Math.abs(x)
  if (!(size >= twoTo(-28))) return x
  if (high(x) > 0x41b00000) return signed(log(size) + Math.LN2, x)
  if (high(x) > 0x40000000) return signed(log(2 * size + 1 / (Math.sqrt(x * x + 1) + size)), x)
  return signed(log1p(size + (x * x) / (1 + Math.sqrt(1 + x * x))), x)
}

function acosh(x: number): number {
  if (!(x >= 1)) return NaN
  if (high(x) >= 0x41b00000) return log(x) + Math.LN2
  if (high(x) > 0x40000000) return log(2 * x - 1 / (x + Math.sqrt(x * x - 1)))
  const t = x - 1
  return log1p(t + Math.sqrt(2 * t + t * t))
}

function atanh(x: number): number {
  const size = Math.abs(x)
  if (size < twoTo(-28)) return x
  if (size > 1) return NaN
  return signed(0.5 * log1p(size < 0.5 ? 2 * size + (2 * size * size) / (1 - size) : (2 * size) / (1 - size)), x)
}

const SIN = [
  0.00833333333332249, -0.0001984126982985795, 0.0000027557313707070068, -2.5050760253406863e-8, 1.58969099521155e-10,
]
const SIN_FIRST = -0.16666666666666632
const COS = [
  0.0416666666666666, -0.001388888888887411, 0.00002480158728947673, -2.7557314351390663e-7, 2.087572321298175e-9,
  -1.1359647557788195e-11,
]
/** π/2 in three parts of 33 bits, each with all that follows it. */
const HALF_PI = [
  [1.5707963267341256, 6.077100506506192e-11],
  [6.077100506303966e-11, 2.0222662487959506e-21],
  [2.0222662487111665e-21, 8.4784276603689e-32],
] as const

/** Beyond this, fdlibm reduces an angle in another way. */
export const LARGEST_ANGLE = 800_000

/** |x| = quarters π/2 + angle + tail */
function reduceByHalfPi(x: number): [quarters: number, angle: number, tail: number] {
  const [[first, firstTail], second, third] = HALF_PI
  const n = Math.trunc(Math.abs(x) * 0.6366197723675814 + 0.5)
  let r = Math.abs(x) - n * first
  let w = n * firstTail
  const lostBits = (): number => (high(x) >> 20) - (high(r - w) >> 20)
  const refine = ([part, tail]: readonly [number, number]): void => {
    const before = r
    r -= n * part
    w = n * tail - (before - r - n * part)
  }
  if (high(x) === 0x3ff921fb) [r, w] = [r - second[0], second[1]]
  else if ((n >= 32 || high(x) === high((n * Math.PI) / 2)) && lostBits() > 16) {
    refine(second)
    if (lostBits() > 49) refine(third)
  }
  return [n, r - w, r - (r - w) - w]
}

function smallSin(x: number, tail?: number): number {
  if (high(x) < 0x3e400000) return x
  const z = x * x
  const r = polynomial(z, SIN)
  if (tail === undefined) return x + z * x * (SIN_FIRST + z * r)
  return x - (z * (0.5 * tail - z * x * r) - tail - z * x * SIN_FIRST)
}

function smallCos(x: number, tail = 0): number {
  const z = x * x
  const q = high(x) < 0x3fd33333 ? 0 : high(x) > 0x3fe90000 ? 0.28125 : withHigh(high(x) - 0x00200000)
  return 1 - q - (0.5 * z - q - (z * (z * polynomial(z, COS)) - x * tail))
}

/** The sine of |x| and some more quarter turns. */
function turned(x: number, more: number): number {
  const [quarters, angle, tail] = reduceByHalfPi(x)
  const value = (quarters + more) & 1 ? smallCos(angle, tail) : smallSin(angle, tail)
  return (quarters + more) & 2 ? -value : value
}

const sin = (x: number): number => (high(x) <= 0x3fe921fb ? smallSin(x) : signed(turned(x, 0), x))
const cos = (x: number): number => (high(x) <= 0x3fe921fb ? smallCos(x) : turned(x, 1))

/** Kahan's sum, scaled by the largest. */
function hypot(values: readonly number[]): number {
  const largest = values.reduce((most, value) => (Math.abs(value) > most ? Math.abs(value) : most), 0)
  if (largest === Infinity) return largest
  let [sum, lost] = [0, 0]
  for (const value of values) {
    const scaled = value / (largest || 1)
    const term = scaled * scaled - lost
    lost = sum + term - sum - term
    sum += term
  }
  return Math.sqrt(sum) * largest
}

const UNARY = { exp, log, log10, log1p, sinh, cosh, tanh, asinh, acosh, atanh, sin, cos }

export const MATH_NAMES = [...Object.keys(UNARY), 'hypot']

/** Applies the function at this place in `MATH_NAMES`. A NaN always has the same bits. */
export function computeMath([place, ...values]: Float64Array): number {
  const result = Object.values(UNARY)[place!]?.(values[0] ?? NaN) ?? hypot(values)
  return Number.isNaN(result) ? withHigh(0x7ff80000) : result
}
