/** The libraries that docs/sandbox.md lists. Each use gives in a contract what it gives in Node.js. */
import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { afterAll, expect, test } from '@jest/globals'
import { buildContract } from '../src/index.js'
import { genesisWith, openLedger } from './runtime/harness.js'

const folder = mkdtempSync(path.join(tmpdir(), 'psephos-libraries-'))
symlinkSync(path.resolve('node_modules'), path.join(folder, 'node_modules'))
afterAll(() => rmSync(folder, { recursive: true }))

const LODASH = [
  `_.mapValues(_.groupBy([{ a: 1, n: 2 }, { a: 1, n: 3 }, { a: 2, n: 4 }], 'a'), (rows) => _.sumBy(rows, 'n'))`,
  `[_.merge({ a: { b: 1 } }, _.cloneDeep({ a: { c: [2] } })), _.isEqual({ a: [1] }, { a: [1] }), _.camelCase('Ab cd')]`,
  `_.times(900, () => _.curry((a, b) => a + b)(1)(2)).length`,
  `_.orderBy(_.range(100), [(n) => n % 7, (n) => -n])`,
]
const SCHEMA = `{ type: 'object', properties: { a: { type: 'integer', minimum: 1 }, b: { pattern: '^x' } }, required: ['a'] }`

const LIBRARIES = {
  lodash: {
    top: `import _ from 'lodash'`,
    uses: LODASH,
    refused: { '_.now()': 'Date.now', '_.shuffle([1, 2])': 'Math.random' },
  },
  'lodash-es': { top: `import * as _ from 'lodash-es'`, uses: LODASH },
  ajv: {
    top: `import Ajv from 'ajv'; const valid = new Ajv({ allErrors: true, strict: false }).compile(${SCHEMA})`,
    uses: [`valid({ a: 1 })`, `[valid({ a: 0, b: 'y' }), valid.errors]`, `new Ajv().validate({ type: 'string' }, 1)`],
  },
  luxon: {
    top: `import { DateTime, Duration, Interval } from 'luxon'; const start = DateTime.fromISO('2024-01-31T10:00Z')`,
    uses: [
      `start.plus({ months: 1 }).endOf('week').toISO()`,
      `[start.zoneName, start.weekNumber, start.toFormat('yyyy-MM-dd HH:mm cccc LLL'), start.toHTTP()]`,
      `DateTime.fromMillis(1e12).setZone('UTC+5:30').diff(DateTime.utc(2000, 2, 29), ['years', 'days']).toObject()`,
      `[DateTime.local(2024, 2, 30).isValid, DateTime.fromObject({ weekYear: 2024, weekNumber: 3 }).toISODate()]`,
      `Interval.after(start, Duration.fromISO('P2W')).length('days')`,
      `DateTime.fromFormat('31/12/2024', 'dd/MM/yyyy').toMillis()`,
    ],
    refused: {
      'DateTime.now()': 'Date.now',
      "DateTime.fromISO('10:00')": 'Date.now',
      "start.setZone('Europe/Paris')": 'named time zones',
      'start.toLocaleString()': 'locales',
    },
  },
  dayjs: {
    top: `import dayjs from 'dayjs'`,
    uses: [`dayjs('2024-01-31').add(1, 'month').format('D MMM YYYY')`, `dayjs(1e12).diff('2000-01-01', 'day')`],
    refused: { 'dayjs()': 'new Date' },
  },
  'decimal.js': {
    top: `import Decimal from 'decimal.js'`,
    uses: [
      `new Decimal('0.1').plus('0.2').toString()`,
      `new Decimal('1.0375').pow(30).times('1999.99').toFixed(2, Decimal.ROUND_HALF_EVEN)`,
    ],
  },
  '@noble/hashes': {
    top: `import { sha256 } from '@noble/hashes/sha2.js'`,
    uses: [`[...sha256(new TextEncoder().encode('abc'))]`],
  },
}

test.each(Object.entries(LIBRARIES))('%s', async (name, { top, uses, refused = {} }) => {
  const all = [...uses, ...Object.keys(refused)]
  const file = path.join(folder, `${name.replace(/\W/g, '')}.ts`)
  writeFileSync(
    file,
    `import { contract, query, t } from 'psephos/contract'; ${top}
    const uses = [${all.map((use) => `() => ${use}`)}]
    export default contract({ name: 'lib', queries: { use: query({ at: t.int() }, (_, { at }) => JSON.stringify(uses[at]())) } })`,
  )
  const ledger = await openLedger(await genesisWith([(await buildContract(file)).artifact]))
  const outcomes = all.map((_, at) => ledger.query('alice@acme', 'lib.use', { at }))
  const expected = execFileSync(process.execPath, ['--input-type=module'], {
    input: `${top}; console.log(JSON.stringify([${uses}].map((result) => JSON.stringify(result))))`,
    env: { TZ: 'UTC', LC_ALL: 'en_US.UTF-8' },
  })
  expect(outcomes.map(({ result, message }) => result ?? message)).toEqual([
    ...JSON.parse(expected),
    ...Object.values(refused).map((cause) => expect.stringContaining(cause)),
  ])
})
