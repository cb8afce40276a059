import { fromPlainJson, InvalidValue, within } from '@psephos/core'
import { stringify } from 'csv-stringify/sync'
import { UsageError } from '../frame/command.js'
import { HEADER_ROWS, parseCsv, type CsvRow } from '../frame/csv.js'
import { isNumeric, readCell, type Spelling } from './cells.js'
import { OWN_COLUMNS, type Field } from './columns.js'
import { isDate, marksShownBy, writeNumber } from './numbers.js'
import type { FailedRow, Problem, Reading, Row, Source } from './source.js'

/** What a spreadsheet would run as a formula, or change as a number, and the mark that keeps it text. */
const NEEDS_MARK = /^\s*['=+\-@＝＋－＠]|^[\t\r\n]|^0\d|^\d{12}/

const TOTAL = /^((grand )?totals?|sum):?$/i

const marked = (cell: string): string => (NEEDS_MARK.test(cell) ? `'${cell}` : cell)

/** The column itself may show how its numbers are written. So, for fractions, do commas between the cells. */
function spellingOf(reading: Reading, field: Field, cells: () => string[], delimiter: string): Spelling {
  const { decimal, dates } = reading
  if (!isNumeric(field.schema)) return {}
  const texts = cells()
  const shown = marksShownBy(texts)
  const isUsual = delimiter === ',' && field.schema.type === 'number' && !texts.some((text) => text.includes(','))
  const isDated = dates !== undefined && texts.some(isDate)
  return { dates, isDated, decimal: decimal ?? (shown.length === 1 ? shown[0] : isUsual ? '.' : undefined) }
}

function setAt(object: Record<string, unknown>, path: readonly string[], value: unknown): void {
  for (const step of path.slice(0, -1)) {
    if (!Object.hasOwn(object, step)) object[step] = {}
    object = object[step] as typeof object
  }
  object[path.at(-1)!] = value
}

function argumentsOf(
  { cells }: CsvRow,
  fields: readonly (Field | undefined)[],
  spellings: readonly Spelling[],
): object {
  const json = {}
  fields.forEach((field, at) => {
    const cell = cells[at]
    if (!field || cell === undefined || (cell === '' && (field.isOptional || field.schema.type !== 'string'))) return
    try {
      setAt(json, field.path, readCell(cell, field.schema, spellings[at]!))
    } catch (error) {
      throw field.path.reduceRight((inner, step) => within(step, inner), error)
    }
  })
  return json
}

export function readCsv(text: string, reading: Reading): Source {
  const { file, schema, columns } = reading
  const table = parseCsv(file, text, (cells) => new Set(cells.flatMap((cell) => columns.fieldFor(cell) ?? [])).size)
  if (!table) {
    const advice = 'name the columns so, or give --column "heading=argument"'
    throw new UsageError(
      `${file}: none of its first ${HEADER_ROWS} rows is a header that names ${columns.names}: ${advice}`,
    )
  }
  const headings = table.header.cells
  const { fields, unread } = columns.match(`${file}:${table.header.line}`, headings)
  const keyAt = headings.indexOf(OWN_COLUMNS.key)
  const lastHeading = headings.findLastIndex((heading) => heading !== '')
  const given = table.rows
    // Files that were joined repeat their header.
    .filter(({ cells }) => !headings.every((heading, at) => cells[at] === heading))
    .map((row) => (keyAt < 0 ? row : { ...row, cells: row.cells.map((cell) => cell.replace(/^'/, '')) }))
  const spellings = fields.map((field, at) =>
    field ? spellingOf(reading, field, () => given.map(({ cells }) => cells[at]?.trim() ?? ''), table.delimiter) : {},
  )

  // A file of failed rows has its dates as numbers.
  if (keyAt >= 0) for (const spelling of spellings) spelling.isDated = false
  else if (reading.dates && given.length > 0 && !spellings.some(({ isDated }) => isDated)) {
    throw new UsageError(
      `${file}: --dates is given, but no number's cell is a date: did a spreadsheet save them as days?`,
    )
  }
  const last = given.length > 1 && keyAt < 0 && fields.some((field) => field && isNumeric(field.schema)) && given.at(-1)

  const rows: (Row & CsvRow)[] = []
  const problems: Problem[] = []
  for (const row of given) {
    const { line, cells } = row
    try {
      if (cells.some((cell, at) => at > lastHeading && cell !== '')) {
        throw new InvalidValue('there are more cells than headings: put a cell that holds the separator in quotes')
      }
      if (row === last && TOTAL.test(cells.find((cell) => cell !== '')!)) {
        throw new InvalidValue('this looks like a total: remove it or, if it is a row like the others, move it up')
      }
      const args = fromPlainJson(schema, argumentsOf(row, fields, spellings))
      rows.push({ line, cells, args, key: cells[keyAt] || undefined })
    } catch (error) {
      if (!(error instanceof InvalidValue)) throw error
      problems.push({ line, message: error.message })
    }
  }

  const own = Object.values<string>(OWN_COLUMNS)
  const kept = [...headings.keys()].filter((at) => at <= lastHeading && !own.includes(headings[at]!))
  /** A number is written anew, as the rows that showed how to read it may not be among those that failed. */
  function cellOf({ cells, args }: Row & CsvRow, at: number): string {
    const field = fields[at]
    if (!field || !isNumeric(field.schema) || !cells[at]) return cells[at] ?? ''
    return writeNumber(field.path.reduce((object, step) => (object as Record<string, unknown>)[step], args) as number)
  }
  function write(failed: readonly FailedRow[]): string {
    const records = failed.map(({ row, cause, key }) => [
      ...kept.map((at) => cellOf(row as Row & CsvRow, at)),
      ...[cause, `${row.line}`, key],
    ])
    const all = [[...kept.map((at) => headings[at]!), ...own], ...records].map((cells) => cells.map(marked))
    return stringify(all, { bom: true, record_delimiter: 'windows', quoted_string: true })
  }
  return { rows, problems, unread, write }
}
