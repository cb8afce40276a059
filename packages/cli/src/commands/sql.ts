import type { SqlParameters, SqlResult } from '@psephos/sdk'
import { toCsv, toPlainResult } from '@psephos/sdk/sql/export'
import { defineCommand, UsageError, wholeNumber } from '../frame/command.js'
import { connectionOptions, withLedger, type ConnectionOptions } from '../frame/connection.js'
import { JSON_SOURCES, readJsonArgument, readTextArgument } from '../frame/json-argument.js'
import { columns, printable } from '../frame/output.js'

interface Options extends ConnectionOptions {
  csv?: boolean
  explain?: boolean
  at?: number
  maxRows?: number
}

function tableOf(result: SqlResult): string[] {
  const { columns: names, rows } = toPlainResult(result)
  const lines = columns([names, ...rows.map((row) => names.map((name) => row[name] ?? 'NULL'))])
  return [...lines, `(${rows.length} ${rows.length === 1 ? 'row' : 'rows'})`]
}

export default defineCommand<Options, [statement: string, parameters: string | undefined]>({
  example: `psephos sql 'select key, value from token.balances where value > ? order by value desc' '["100"]'`,
  configure: (command) =>
    connectionOptions(command)
      .argument(
        '<statement>',
        `one select, in which a table is contract.table or shard.contract.table; ${JSON_SOURCES}`,
      )
      .argument('[parameters]', 'as JSON: an array for ?, or an object for :name')
      .option('--csv', 'print CSV that is safe to open in a spreadsheet')
      .option('--explain', 'print its plan, and read no rows')
      .option('--at <height>', 'read the state as it was after this block', wholeNumber(0, Number.MAX_SAFE_INTEGER))
      .option('--max-rows <count>', 'the most rows that it may give; by default 100,000', wholeNumber(1, 1e9)),
  async run(output, options, statement, json) {
    const { csv, explain, at, maxRows } = options
    if (csv && output.json) throw new UsageError('give --csv or --json, not both')
    const text = (explain ? 'explain ' : '') + (await readTextArgument(statement))
    const parameters = (json === undefined ? [] : await readJsonArgument(json)) as SqlParameters
    const result = await withLedger(options, (ledger) => ledger.sql(text, parameters, { at, maxRows }), 'auditor')
    if (!csv) return output.result(toPlainResult(result), output.json ? [] : tableOf(result))
    // A file gets the text as it is, and a terminal nothing that could control it.
    const written = toCsv(result)
    process.stdout.write(process.stdout.isTTY ? written.slice(1).split('\r\n').map(printable).join('\n') : written)
  },
})
