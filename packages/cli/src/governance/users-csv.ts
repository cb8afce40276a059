import { USER_KEY, USER_PATTERN } from '@psephos/core'
import { isRequest, openRequest } from '@psephos/sdk/governance'
import { UsageError } from '../frame/command.js'
import { decodeText, HEADER_ROWS, parseCsv, readFileUpTo, type CsvRow } from '../frame/csv.js'
import { wordsOf } from './arguments.js'

export interface CsvUser {
  name: string
  /** A request, or the public key of someone who is already enrolled. */
  key: string
  roles: string[]
}

const CSV_BYTES = 32 * 1024 * 1024

/** What each column may be called, in lower case and with nothing but letters. */
const HEADINGS = {
  name: ['name', 'user', 'username', 'id', 'userid'],
  key: ['key', 'publickey', 'request'],
  roles: ['roles', 'role'],
}
type Column = keyof typeof HEADINGS

function placesOf(cells: readonly string[], column: Column): number[] {
  return cells.flatMap((cell, index) =>
    HEADINGS[column].includes(cell.toLowerCase().replace(/[^a-z]/g, '')) ? index : [],
  )
}

function isHeader(cells: readonly string[]): boolean {
  return placesOf(cells, 'name').length > 0 && placesOf(cells, 'key').length > 0
}

/** The users of `member` that a spreadsheet lists, and the headings of the columns that were left unread. */
export function parseUsersCsv(
  file: string,
  bytes: Buffer,
  { member, genesisHash }: { member: string; genesisHash: string },
): { users: CsvUser[]; ignored: string[] } {
  const table = parseCsv(file, decodeText(file, bytes), (cells) => Number(isHeader(cells)))
  if (!table) {
    throw new UsageError(
      `${file}: expected CSV with a header row that has the columns name, key and, if wanted, roles, within its first ${HEADER_ROWS} rows, and with every quote closed`,
    )
  }
  const { header, rows } = table
  const problem = ({ line }: CsvRow, text: string) => new UsageError(`${file}:${line}: ${text}`)
  const places = (['name', 'key', 'roles'] as const).map((column) => {
    const [place, other] = placesOf(header.cells, column)
    if (other === undefined) return place
    throw problem(header, `both ${header.cells[place!]} and ${header.cells[other]} could be the ${column}; rename one`)
  })

  const lineOf = new Map<string, number>()
  const users = rows.map((row): CsvUser => {
    if (row.cells.some((cell, index) => cell.trim() !== '' && !header.cells[index]?.trim() && index > places.at(-1)!)) {
      throw problem(row, 'a cell has no heading; put several roles in one cell, with spaces between them')
    }
    const [typed, cell, roles] = places.map((place) => row.cells[place ?? -1]?.trim() ?? '') as [string, string, string]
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
      lineOf.set(`${what} ${value}`, row.line)
    }
    return { name, key, roles: wordsOf([roles]) }
  })
  if (users.length === 0) throw problem(header, 'there are no users under the header')
  return { users, ignored: header.cells.filter((cell, index) => cell.trim() !== '' && !places.includes(index)) }
}

export function readCsvFile(file: string): Promise<Buffer> {
  return readFileUpTo(file, CSV_BYTES)
}
