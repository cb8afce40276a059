/** The text of one call of `console`, much as Node.js would print it. */
import { formatWithOptions, inspect } from 'node:util'
import { clip } from '../failed.js'

export const CONSOLE_LIMITS = {
  /** The calls of `console` that one transaction or query prints. */
  lines: 1000,
  lineLength: 20_000,
} as const

const SILENT = /^(clear|countReset|groupEnd|time.*)$/

/** A value as printing.ts describes it. */
type Shape =
  | ['label' | 'string' | 'number' | 'bigint' | 'boolean' | 'date', string]
  | ['bytes', number[], length: number]
  | ['array', Shape[], length: number]
  | ['map' | 'set', Shape[]]
  | ['object', [string, Shape][]]

function valueOf(shape: Shape): unknown {
  switch (shape[0]) {
    case 'label':
      return { [inspect.custom]: () => shape[1], toString: () => shape[1] }
    case 'string':
      return shape[1]
    case 'number':
      return Number(shape[1])
    case 'bigint':
      return BigInt(shape[1])
    case 'boolean':
      return shape[1] === 'true'
    case 'date':
      return new Date(Number(shape[1]))
    case 'bytes':
      return Uint8Array.from({ ...shape[1], length: shape[2] })
    case 'array':
      return Object.assign(shape[1].map(valueOf), { length: shape[2] })
    case 'map':
      return new Map(shape[1].map(valueOf) as [unknown, unknown][])
    case 'set':
      return new Set(shape[1].map(valueOf))
    case 'object':
      return Object.fromEntries(shape[1].map(([key, item]) => [key, valueOf(item)]))
  }
}

/** Empty for a call that prints nothing. */
export function formatCall(method: string, values: unknown[]): string {
  if (SILENT.test(method) || (method === 'assert' && values[0])) return ''
  const shown = method === 'assert' ? ['Assertion failed', ...values.slice(1)] : values
  return clip(formatWithOptions({ depth: 6 }, ...shown), CONSOLE_LIMITS.lineLength)
}

export function formatShapes(method: string, json: string): string {
  return formatCall(method, (JSON.parse(json) as Shape[]).map(valueOf))
}
