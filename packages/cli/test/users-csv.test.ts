import { mkdtemp, rm, truncate, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, test } from '@jest/globals'
import { generateKey, requestEnrolment } from 'psephos'
import { parseUsersCsv, readCsvFile } from '../src/governance/users-csv.js'

const [A, B] = ['ab'.repeat(32), 'cd'.repeat(32)]
const USERS = [
  { name: 'ann', key: A, roles: ['clerk', 'treasurer'] },
  { name: 'ben', key: B, roles: [] },
]
const CLEAN = `name,key,roles\nann,${A},clerk treasurer\nben,${B},\n`
const ACME = { member: 'acme', genesisHash: 'ef'.repeat(32) }
const parse = (text) => parseUsersCsv('staff.csv', Buffer.from(text), ACME)

test.each(
  Object.entries({
    clean: CLEAN,
    'BOM and CRLF': `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`,
    'UTF-16 with tabs': Buffer.from(`\ufeff${CLEAN.replaceAll(',', '\t').replaceAll('\n', '\r\n')}`, 'utf16le'),
    'semicolons, and commas between roles': `sep=;\nname;key;roles\nann;${A};clerk, treasurer\nben;${B};`,
    'a title and empty rows': `Staff, 2030\n,,\n\n${CLEAN.replace('\nben', '\n , ,\nben')},,\n`,
    'other headings, order and case': `Role,Public Key,User name\n"clerk,treasurer", ${A.toUpperCase()} ,Ann@Acme\n,${B},BEN`,
    'short rows and empty columns': `,name,key,roles,,\n,ann,${A},clerk;treasurer,,\n,ben,${B}`,
  }),
)('%s', (_, text) => expect(parse(text)).toEqual({ users: USERS, ignored: [] }))

test('columns that are not read are named', () => {
  expect(parse(`name,key,rolls\nann,${A},clerk`).ignored).toEqual(['rolls'])
})

test.each([
  ['', 'header row'],
  [`ann,${A}`, 'header row'],
  ['name,key\n', 'staff.csv:1: there are no users'],
  [`name,user,key\nAnn A,ann,${A}`, 'both name and user could be the name'],
  [`name,key,roles\nann,${A},clerk,treasurer`, 'staff.csv:2: a cell has no heading'],
  [`name,key\nAnn Lee,${A}`, '"Ann Lee" is not a user'],
  [`name,key\nann@globex,${A}`, 'not a user of acme'],
  ['name,key\nann,1.23E+63', "staff.csv:2: ann's key is not"],
  [`name,key\nann,${A}\n\nANN,${B}`, 'staff.csv:4: line 2 has the same name'],
  [`name,key\nann,${A}\nben,${A}`, 'line 2 has the same key'],
])('%j is refused', (text, message) => expect(() => parse(text)).toThrow(message))

test('each request is checked against its row and the network', async () => {
  const signer = generateKey()
  const request = (user, genesisHash = ACME.genesisHash) => requestEnrolment({ signer, user, genesisHash })
  const ann = await request('ann@acme')
  expect(parse(`Name;Request\nAnn;${ann.toUpperCase()}`).users).toEqual([{ name: 'ann', key: ann, roles: [] }])
  for (const [rows, message] of [
    [`ben,${ann}`, 'staff.csv:2: key: the request for ben@acme was made for ann@acme'],
    [`ann,${await request('ann@acme', A)}`, 'was not made for the network'],
    [`ann,${ann}\nben,${await request('ben@acme')}`, 'staff.csv:3: line 2 has the same key'],
  ]) {
    expect(() => parse(`name,key\n${rows}`)).toThrow(message)
  }
})

test('a quote that is left open far down the file is named', () => {
  const rows = Array.from({ length: 60 }, (_, number) => `user${number},${number.toString(16).padStart(64, '0')}\n`)
  const file = Buffer.from(`name,key\n${rows.with(55, `"${rows[55]}`).join('')}`)
  expect(() => parseUsersCsv('users.csv', file, ACME)).toThrow('users.csv: row 57 has a quote that is not closed')
})

test('the header may be the 50th row, and not the 51st', () => {
  expect(parse('備考\n'.repeat(49) + CLEAN).users).toEqual(USERS)
  expect(() => parse('備考\n'.repeat(50) + CLEAN)).toThrow('first 50 rows')
})

test('a file may have 32 MiB, and not a byte more', async () => {
  const dir = await mkdtemp(join(tmpdir(), 'psephos-'))
  const file = join(dir, 'staff.csv')
  await writeFile(file, CLEAN)
  const readWith = (bytes) => truncate(file, bytes).then(() => readCsvFile(file))
  expect((await readWith(32 * 2 ** 20)).length).toBe(32 * 2 ** 20)
  await expect(readWith(32 * 2 ** 20 + 1)).rejects.toThrow('staff.csv is over 33554432 bytes')
  await rm(dir, { recursive: true })
})
