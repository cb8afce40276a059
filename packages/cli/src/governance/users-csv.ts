import { readFile, stat } from 'node:fs/promises'
import { USER_KEY, USER_PATTERN } from '@psephos/core'
import { isRequest, openRequest } from '@psephos/sdk/governance'
import { CsvError, parse, type Info } from 'csv-parse/sync'
import { UsageError } from '../frame/command.js'
import { rolesOf } from './arguments.js'

export interface CsvUser {
  name: string
  /** A request, or the public key of someone who is already enrolled. */
  key: string
  roles: string[]
}

const CSV_BYTES = 32 * 1024 * 1024
const DELIMITERS = [',', ';', '\t', '|']
/** How far down the header may be, under titles and notes. */
const HEADER_ROWS = 50

/** What each column may be called, in lower case and with nothing but letters. */
const HEADINGS = {
  name: ['name', 'user', 'username', 'id', 'userid'],
  key: ['key', 'publickey', 'request'],
  roles: ['roles', 'role'],
}
type Column = keyof typeof HEADINGS

interface CsvRow {
  record: string[]
  info: Info
}

function rowsOf(bytes: Buffer, delimiter: string, to?: number): CsvRow[] {
  const lenient = { relax_column_count: true, relax_quotes: true, record_delimiter: ['\r\n', '\n', '\r'] }
  return parse(bytes, { ...lenient, delimiter, to, bom: true, info: true }) as unknown as CsvRow[]
}

function allRowsOf(file: string, bytes: Buffer, delimiter: string): CsvRow[] {
  try {
    return rowsOf(bytes, delimiter)
  } catch (error) {
    if (!(error instanceof CsvError)) throw error
    throw new UsageError(`${file}: row ${Number(error.records) + 1} has a quote that is not closed`)
  }
}

function placesOf({ record }: CsvRow, column: Column): number[] {
  return record.flatMap((cell, index) =>
    HEADINGS[column].includes(cell.toLowerCase().replace(/[^a-z]/g, '')) ? index : [],
  )
}

function isHeader(row: CsvRow): boolean {
  return placesOf(row, 'name').length > 0 && placesOf(row, 'key').length > 0
}

function hasHeader(bytes: Buffer, delimiter: string): boolean {
  try {
    return rowsOf(bytes, delimiter, HEADER_ROWS).some(isHeader)
  } catch {
    return false
  }
}

/** The users of `member` that a spreadsheet lists, and the headings of the columns that were left unread. */
export function parseUsersCsv(
  file: string,
  bytes: Buffer,
  { member, genesisHash }: { member: string; genesisHash: string },
): { users: CsvUser[]; ignored: string[] } {
  const delimiter = DELIMITERS.find((candidate) => hasHeader(bytes, candidate))
  if (delimiter === undefined) {
    throw new UsageError(
      `${file}: expected CSV with a header row that has the columns name, key and, if wanted, roles, within its first ${HEADER_ROWS} rows, and with every quote closed`,
    )
  }
  const rows = allRowsOf(file, bytes, delimiter).filter(({ record }) => record.some((cell) => cell.trim() !== ''))
  const start = rows.findIndex(isHeader)
  const header = rows[start]!
  const problem = ({ info }: CsvRow, text: string) => new UsageError(`${file}:${info.lines}: ${text}`)
  const places = (['name', 'key', 'roles'] as const).map((column) => {
    const [place, other] = placesOf(header, column)
    if (other === undefined) return place
    throw problem(
      header,
      `both ${header.record[place!]} and ${header.record[other]} could be the ${column}; rename one`,
    )
  })

  const lineOf = new Map<string, number>()
  const users = rows.slice(start + 1).map((row): CsvUser => {
    if (
      row.record.some((cell, index) => cell.trim() !== '' && !header.record[index]?.trim() && index > places.at(-1)!)
    ) {
      throw problem(row, 'a cell has no heading; put several roles in one cell, with spaces between them')
    }
    const [typed, cell, roles] = places.map((place) => row.record[place ?? -1]?.trim() ?? '') as [
      string,
      string,
      string,
    ]
    const [name = '', owner = member, ...more] = typed.toLowerCase().split('@')
    const key = cell.toLowerCase()
    if (more.length > 0 || !USER_PATTERN.test(`${name}@${owner}`)) {
      throw problem(row, `"${typed}" is not a user's name: use up to 64 of a-z, 0-9 and . _ + -`)
    }
    if (owner !== member) throw problem(row, `${typed} is not a user of ${member}, whose key this is`)
    let publicKey = key
    try {
      if (isRequest(key)) publicKey = openRequest(key, `${name}@${member}`, { genesisHash }).key
    } catch (error) {
      throw problem(row, (error as Error).message)
    }
    // The cell is not shown: it may be a private key, pasted by mistake.
    if (!USER_KEY.test(publicKey)) throw problem(row, `${name}'s key is not what psephos key request prints`)
    for (const [what, value] of Object.entries({ name, key: publicKey })) {
      const earlier = lineOf.get(`${what} ${value}`)
      if (earlier !== undefined) throw problem(row, `line ${earlier} has the same ${what}`)
      lineOf.set(`${what} ${value}`, row.info.lines)
    }
    return { name, key, roles: rolesOf([roles]) }
  })
  if (users.length === 0) throw problem(header, 'there are no users under the header')
  return { users, ignored: header.record.filter((cell, index) => cell.trim() !== '' && !places.includes(index)) }
}

export async function readCsvFile(file: string): Promise<Buffer> {
  if ((await stat(file)).size > CSV_BYTES) throw new UsageError(`${file} is over ${CSV_BYTES} bytes: split it`)
  return readFile(file)
}
