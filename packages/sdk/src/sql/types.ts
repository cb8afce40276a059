import type { WaitOptions } from '../calls/types.js'

/** For `?`, `?1` and `$1`, an array. For `:name`, an object. */
export type SqlParameters = readonly unknown[] | Readonly<Record<string, unknown>>

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- a statement's text gives its rows no type
export type SqlRow = Record<string, any>

export interface SqlResult<Row = SqlRow> {
  /** The names, in order. */
  columns: string[]
  rows: Row[]
  /** For an `insert`, `update` or `delete`: how many rows it wrote. */
  changes?: number
}

export interface SqlLimits extends WaitOptions {
  /** A result with more rows is an error. By default 100,000. */
  maxRows?: number
}

export interface SqlOptions extends SqlLimits {
  /** Read the state after the sealed block at this height. */
  at?: number
}
