/** CSV as people and spreadsheets save it: any usual separator or line end, under titles, with empty rows. */
import { readFile, stat } from 'node:fs/promises'
import { CsvError, parse } from 'csv-parse/sync'
import { UsageError } from './command.js'

export interface CsvRow {
  readonly cells: readonly string[]
  /** Of the file, on which the row begins. */
  readonly line: number
}

export interface CsvTable {
  readonly delimiter: string
  readonly header: CsvRow
  /** Those under the header that are not empty. */
  readonly rows: CsvRow[]
}

const DELIMITERS = [',', ';', '\t', '|']
/** How far down the header may be, under titles and notes. */
export const HEADER_ROWS = 50
const UTF_16: Record<string, string> = { fffe: 'utf-16le', feff: 'utf-16be' }
const LINE_END = /\r\n?|\n/g

export async function readFileUpTo(file: string, limitBytes: number): Promise<Buffer> {
  const { size } = await stat(file).catch(({ code, message }) => {
    throw new UsageError(code === 'ENOENT' ? `${file} does not exist` : `cannot read ${file}: ${message}`)
  })
  if (size > limitBytes) throw new UsageError(`${file} is over ${limitBytes} bytes: split it`)
  return readFile(file)
}

/** Any other encoding could only be guessed at. */
export function decodeText(file: string, bytes: Buffer): string {
  try {
    return new TextDecoder(UTF_16[bytes.toString('hex', 0, 2)] ?? 'utf-8', { fatal: true }).decode(bytes)
  } catch {
    throw new UsageError(`${file} is not UTF-8 text: save it as UTF-8, which a spreadsheet calls "CSV UTF-8"`)
  }
}

function rowsOf(bytes: Buffer, delimiter: string, to?: number): CsvRow[] {
  const lenient = { relax_column_count: true, relax_quotes: true, trim: true, record_delimiter: ['\r\n', '\n', '\r'] }
  let next = 1
  return parse(bytes, { ...lenient, delimiter, to, skip_records_with_error: to !== undefined }).map((cells) => {
    const line = next++
    for (const cell of cells) next += cell.match(LINE_END)?.length ?? 0
    return { cells, line }
  })
}

/**
 * Undefined if there is no header.
 * @param likeness How much a row looks like the header, from 0. The first that looks most like it is taken.
 */
export function parseCsv(
  file: string,
  text: string,
  likeness: (cells: readonly string[]) => number,
): CsvTable | undefined {
  const bytes = Buffer.from(text)
  const [best] = DELIMITERS.flatMap((delimiter) =>
    rowsOf(bytes, delimiter, HEADER_ROWS).map((header) => ({ delimiter, header, score: likeness(header.cells) })),
  ).sort((a, b) => b.score - a.score)
  if (!best?.score) return undefined
  const { delimiter, header } = best
  try {
    const isData = ({ cells, line }: CsvRow): boolean => line > header.line && cells.some((cell) => cell.trim() !== '')
    return { delimiter, header, rows: rowsOf(bytes, delimiter).filter(isData) }
  } catch (error) {
    if (!(error instanceof CsvError)) throw error
    throw new UsageError(`${file}: row ${Number(error.records) + 1} has a quote that is not closed, or text after one`)
  }
}
