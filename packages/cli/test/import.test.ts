import { expect, test } from '@jest/globals'
import { parse } from 'csv-parse/sync'
import fc from 'fast-check'
import { t } from 'psephos/contract'
import { decodeText } from '../src/frame/csv.js'
import { Columns, fieldsOf } from '../src/import/columns.js'
import { readCsv } from '../src/import/csv-source.js'
import { readJsonLines } from '../src/import/json-source.js'
import { keyRows } from '../src/import/keys.js'

const PAYMENT = { to: t.user(), amount: t.bigint(), dueDate: t.optional(t.string()) }
const ROWS = [
  { to: 'bob@acme', amount: 1250n, dueDate: '2027-01-31' },
  { to: 'eve@acme', amount: 7n },
]
const CLEAN = 'to,amount,dueDate\nbob@acme,1250,2027-01-31\neve@acme,7,\n'

function sourceOf(given, fields = PAYMENT, { column = {}, reader = readCsv, ...options } = {}) {
  const schema = t.object(fields).descriptor
  const columns = new Columns(fieldsOf(schema), new Map(Object.entries(column)))
  return reader(decodeText('rows', Buffer.from(given)), { file: 'rows', schema, columns, ...options })
}

function read(...given) {
  const { rows, problems } = sourceOf(...given)
  if (problems.length > 0) throw new Error(`${problems[0].line}: ${problems[0].message}`)
  return rows.map(({ args }) => args)
}

test.each([
  ['clean', CLEAN],
  ['with a BOM and CRLF', `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`],
  ['as UTF-16 with tabs', Buffer.from(`\ufeff${CLEAN.replaceAll(',', '\t')}`, 'utf16le')],
  ['under a title', `Payments, to date\nsep=;\n\n${CLEAN.replaceAll(',', ';')};;\n`],
  ['as typed', 'Amount , TO, Due Date\n1 250, Bob@Acme , "2027-01-31"\n\n+7.00, eve@acme'],
  ['joined from two', 'to,amount,dueDate\nbob@acme,1250,2027-01-31\nto,amount,dueDate\neve@acme,7,'],
])('a file gives the same calls %s', (_, text) => expect(read(text)).toEqual(ROWS))

test('JSON Lines gives them too', () => {
  const text = '\ufeff{"to":"bob@acme","amount":"1250","due_date":"2027-01-31"}\r\n\r\n{"to":"eve@acme","amount":7}'
  expect(read(text, PAYMENT, { reader: readJsonLines })).toEqual(ROWS)
  expect(() => read('{"to":"a@b","amount":9007199254740993}', PAYMENT, { reader: readJsonLines })).toThrow('1: amount')
})

test('columns may be renamed, left out, or be the fields of an object', () => {
  const fields = {
    at: t.object({ city: t.string(), zip: t.optional(t.int()) }),
    tags: t.array(t.bigint()),
    ok: t.boolean(),
  }
  const text = 'Town,at.zip,tags,ok,Notes\nOslo,0150,"[1,""2""]",YES,x'
  expect(read(text, fields, { column: { Town: 'at.city' } })).toEqual([
    { at: { city: 'Oslo', zip: 150 }, tags: [1n, 2n], ok: true },
  ])
})

test.each([
  ['a@b,1', 'is a header that names to, amount, dueDate'],
  ['to,sum\na@b,1', 'no column is named amount, and no argument is named "sum"'],
  ['to,amount,due\na@b,1,x', 'to leave it out --column "due="'],
  ['dueDate,to,amount\nx,a@b,1\nTotal,a@b,1', '3: this looks like a total'],
  ['to,amount,Amount\na@b,1,2', 'are both for amount'],
  ['to,amount\na@b,1,250', '2: there are more cells than headings'],
  ['to,amount,dueDate\na@b,1,"two\nlines"\n\na@b,', '5: amount: expected a bigint'],
  [Buffer.from('to,amount,dueDate\na@b,1,d\xe9but', 'latin1'), 'is not UTF-8'],
])('%j is refused', (text, message) => expect(() => read(text)).toThrow(message))

const column = (schema, cells, options) => read(`n;x\n${cells.join('\n')}`, { n: schema }, options).map(({ n }) => n)

test.each([
  [t.bigint(), ['1,234,567', '1,234', "−12'000", '1,00,000'], {}, [1234567n, 1234n, -12000n, 100000n]],
  [t.number(), ['0,5', '1.234', '1.234,5'], {}, [0.5, 1234, 1234.5]],
  [t.number(), ['1.234', '1e-3', '.5'], {}, [1.234, 0.001, 0.5]],
  [t.int(), ['1.234'], { decimal: ',' }, [1234]],
  [t.int(), ['02/01/1970', '1970-01-01T02:00+01:00', '1.1.1970 1:00 PM'], { dates: 'dmy' }, [864e5, 36e5, 13 * 36e5]],
  [t.int(), ['02/01/1970', '2 Jan 1970', 'February 1, 1970'], { dates: 'mdy' }, [31 * 864e5, 864e5, 31 * 864e5]],
  [t.int(), ['(5)', '1 200-'], {}, [-5, -1200]],
])('numbers and dates are read where something settles them: %#', (schema, cells, options, expected) =>
  expect(column(schema, cells, options)).toEqual(expected),
)

test.each([
  [t.bigint(), ['1,234'], {}, 'could be 1234 or 1.234'],
  [t.number(), ['1.234', '0.5', '0,5'], {}, 'could be 1234 or 1.234'],
  [t.bigint(), ['12.50'], {}, 'expected a whole number'],
  [t.bigint(), ['1.23457E+18'], {}, 'rounded by a spreadsheet'],
  [t.bigint(), ['12,34,5'], {}, 'expected a whole number'],
  [t.number(), ['$5'], {}, 'expected a number'],
  [t.int(), ['9007199254740993'], {}, 'would be read as'],
  [t.int(), ['01/02/2024'], {}, '--dates'],
  [t.int(), ['01/02/2024'], { dates: 'ymd' }, 'does not begin with its year'],
  [t.int(), ['01/02/24'], { dates: 'dmy' }, 'any century'],
  [t.int(), ['46418'], { dates: 'ymd' }, 'save them as days'],
  [t.int(), ['2024-01-31', '46418'], { dates: 'ymd' }, 'expected a date'],
  [t.int(), ['2024-02-30'], { dates: 'ymd' }, 'no real date'],
])('and never guessed: %#', (schema, cells, options, message) =>
  expect(() => column(schema, cells, options)).toThrow(message),
)

test('the file of failed rows holds no formula, and gives the same calls under any option', () => {
  const fields = { text: t.string(), sum: t.bigint(), rate: t.number() }
  const text = fc.oneof(fc.string({ unit: 'binary' }), fc.stringMatching(/^[ '"=+@\t\n,;0-9a-]{0,14}$/))
  const rate = fc.oneof(fc.double({ noNaN: true, noDefaultInfinity: true }), fc.constant(1.234)).map((n) => n + 0)
  const property = fc.property(text, fc.bigInt(), rate, text, (text, sum, rate, cause) => {
    const source = sourceOf(`text;sum;rate\n"${text.replaceAll('"', '""')}";${sum};${rate}`, fields, { decimal: '.' })
    const written = source.write([{ row: source.rows[0], cause, key: 'k' }])
    expect(
      parse(written, { bom: true })
        .flat()
        .filter((cell) => /^\s*[=+\-@]|^[\t\r]/.test(cell)),
    ).toEqual([])
    expect(sourceOf(written, fields, { decimal: ',' }).rows).toMatchObject([{ args: { text, sum, rate }, key: 'k' }])
  })
  fc.assert(property, { seed: 1, numRuns: 200 })
})

test("a row's key outlasts a new order, and equal rows have different ones", () => {
  const keysOf = (args) =>
    keyRows(
      'rows',
      'a.b',
      args.map((args) => ({ args })),
    ).keyed.map(({ key }) => key)
  const keys = keysOf([1, 2, 1])
  expect(new Set(keys).size).toBe(3)
  expect(keysOf([2, 1, 1]).sort()).toEqual(keys.toSorted())
  expect(keysOf([1, 2]).filter((key) => keys.includes(key))).toEqual([])
})
