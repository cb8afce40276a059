/** A result as text, for the command line and the explorer. */
import { toPlainJson } from '@psephos/core/values'
import { stringify } from 'csv-stringify/browser/esm/sync'
import type { SqlResult } from './types.js'

const NUMBER = /^-\d+(\.\d+)?(e[+-]\d+)?$/

/** Bigints are decimal strings, and bytes base64url. */
export function toPlainResult({ columns, rows }: SqlResult): SqlResult {
  return { columns, rows: rows.map((row) => Object.fromEntries(columns.map((name) => [name, toPlainJson(row[name])]))) }
}

/**
 * Text that a spreadsheet would take for a formula gets a quote in front, which a negative number does not need. The
 * mark at the start makes a spreadsheet read it as UTF-8.
 */
export function toCsv({ columns, rows }: SqlResult): string {
  const records = rows.map((row) => columns.map((name) => (row[name] === null ? null : `${toPlainJson(row[name])}`)))
  const string = (value: string) => ({ value, escape_formulas: !NUMBER.test(value) })
  // In some countries a spreadsheet splits cells at a semicolon too.
  const quoting = { quoted_match: /^$|[;\t\r\n]/, cast: { string } }
  return `\uFEFF${stringify([columns, ...records], { record_delimiter: 'windows', ...quoting })}`
}
