import type { Descriptor } from '@psephos/core'
import type { Spelling } from './cells.js'
import type { Columns } from './columns.js'

/** One call. */
export interface Row {
  readonly line: number
  readonly args: unknown
  /** In a file of failed rows, the key that it was first sent with. */
  readonly key: string | undefined
}

export interface FailedRow {
  readonly row: Row
  readonly cause: string
  /** What to send it with next. */
  readonly key: string
}

export interface Problem {
  readonly line: number
  readonly message: string
}

/** A file that has been read and checked. */
export interface Source {
  readonly rows: readonly Row[]
  readonly problems: readonly Problem[]
  /** The headings of the columns that are not read. */
  readonly unread: readonly string[]
  /** The text of a file of the same kind, which can be imported in turn. */
  write(failed: readonly FailedRow[]): string
}

export interface Reading extends Spelling {
  readonly file: string
  /** Of the method's arguments. */
  readonly schema: Descriptor
  readonly columns: Columns
}
