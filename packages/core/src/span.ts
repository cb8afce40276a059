const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 }

/** A number of milliseconds, or text such as `90s`, `30m`, `12h` or `2d`. Anything else gives NaN. */
export function spanMs(span: unknown): number {
  if (typeof span === 'number') return span
  const match = typeof span === 'string' ? /^(\d{1,12})(ms|s|m|h|d)$/.exec(span) : null
  return match ? Number(match[1]) * UNIT_MS[match[2] as keyof typeof UNIT_MS] : NaN
}
