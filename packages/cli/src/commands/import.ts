import { writeFileSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { decodeValue, encodeValue, isInAudience, toPlainJson, type FunctionManifest } from '@psephos/core'
import type { Ledger, MethodHandle } from '@psephos/sdk'
import { InvalidArgumentError, Option } from 'commander'
import { declarationOf, readTarget, type Target } from '../calls/target.js'
import { defineCommand, UsageError } from '../frame/command.js'
import { connectionOptions, withLedger, type ConnectionOptions } from '../frame/connection.js'
import { decodeText, readFileUpTo } from '../frame/csv.js'
import type { Output } from '../frame/output.js'
import { progress } from '../frame/progress.js'
import { Columns, fieldsOf } from '../import/columns.js'
import { readCsv } from '../import/csv-source.js'
import { writeFailedBeside } from '../import/failed-file.js'
import { Journal } from '../import/journal.js'
import { readJsonLines } from '../import/json-source.js'
import { ID_PATTERN, keyRows } from '../import/keys.js'
import type { DateOrder } from '../import/numbers.js'
import { Sender } from '../import/sender.js'
import type { FailedRow, Source } from '../import/source.js'

interface Options extends ConnectionOptions {
  column?: Map<string, string>
  decimal?: 'point' | 'comma'
  dates?: DateOrder
  failed?: string
  id?: string
  inOrder?: boolean
  dryRun?: boolean
}

const FILE_BYTES = 128 * 1024 * 1024
const ROWS_AT_ONCE = 4096
const PATIENCE_MS = 60_000
const SHOWN_PROBLEMS = 20

function columnOption(text: string, earlier = new Map<string, string>()): Map<string, string> {
  const [, heading, argument] = /^(.+)=([^=]*)$/.exec(text) ?? []
  if (heading === undefined) throw new InvalidArgumentError('Give a heading and an argument, as in "Paid to=to".')
  return earlier.set(heading, argument!)
}

function idOption(text: string): string {
  if (!ID_PATTERN.test(text)) throw new InvalidArgumentError('Give up to 64 letters, digits and . _ -')
  return text
}

function isJsonLines(file: string, text: string): boolean {
  return /\.(jsonl|ndjson|json)$/i.test(file) || /^\s*\{/.test(text)
}

/** @throws UsageError unless every row is a call that fits the method */
function check(output: Output, options: Options, file: string, text: string, { args }: FunctionManifest): Source {
  const columns = new Columns(fieldsOf(args), options.column ?? new Map())
  const decimal = options.decimal && ({ point: '.', comma: ',' } as const)[options.decimal]
  const reading = { file, schema: args, columns, decimal, dates: options.dates }
  const source = (isJsonLines(file, text) ? readJsonLines : readCsv)(text, reading)
  if (source.unread.length > 0) output.note(`Columns that are not read: ${source.unread.join(', ')}`)
  const problems = source.problems.slice(0, SHOWN_PROBLEMS)
  const [first, ...others] = problems.map(({ line, message }) => `${file}:${line}: ${message}`)
  if (first === undefined && source.rows.length === 0) throw new UsageError(`${file} has no rows to import`)
  if (first === undefined) return source
  if (others.length > 0) for (const line of [first, ...others]) output.note(line)
  const count = others.length > 0 ? `, as ${source.problems.length} rows are wrong` : ''
  throw Object.assign(new UsageError(`${first}. Nothing was sent${count}`), { problems })
}

async function send(output: Output, options: Options, ledger: Ledger, target: Target, file: string, source: Source) {
  const name = `${target.contract}.${target.name}`
  const { id: caller } = await ledger.whoami()
  const { id, keyed } = keyRows(file, name, source.rows, options.id)
  const path = join(dirname(options.failed ?? file), `${basename(file)}.progress`)
  const journal = new Journal(path, { network: ledger.genesisHash, target: name, caller, id })
  const other = options.id === undefined && journal.overlapping(keyed)
  if (other) {
    const before = other.caller === caller ? 'before it changed' : `by ${other.caller}`
    const resume = `give --id ${other.id}${other.caller === caller ? '' : ' as that user'}`
    throw new UsageError(
      `${file} was imported ${before}, so some rows would go in twice. To leave those out, ${resume}; to add every row as new, give --id ${id}`,
    )
  }
  const { done } = journal
  const left = keyed.filter(({ key }) => !done.has(key))
  const counts = { rows: keyed.length, imported: 0, earlier: keyed.length - left.length, proposed: 0 }
  const failed: FailedRow[] = []
  const note = progress(output, (ended) => `${ended} of ${counts.rows} rows are done, and ${failed.length} failed.`)
  const method = ledger.contract(target.contract)[target.name] as MethodHandle<unknown, unknown>
  let ended = counts.earlier
  let isComplete = false
  journal.begin()
  output.note(`${counts.rows} rows are checked. Sending ${left.length}.`)
  try {
    const sender = new Sender(ledger, method, options.timeoutMs ?? PATIENCE_MS)
    await sender.sendAll(left, options.inOrder ? 1 : ROWS_AT_ONCE, ({ key }, ending) => {
      if (typeof ending === 'object') failed.push(ending)
      else counts[ending]++
      if (typeof ending !== 'object') journal.add(key)
      note(++ended)
    })
    isComplete = true
  } finally {
    journal.flush(isComplete)
  }
  return { counts, failed: failed.sort((a, b) => a.row.line - b.row.line) }
}

export default defineCommand<Options, [target: string, file: string]>({
  example: 'psephos import token.transfer payments.csv --as alice',
  configure: (command) =>
    connectionOptions(command)
      .argument('<contract.method>')
      .argument('<file>', 'CSV with a header that names the arguments, or JSON Lines')
      .option('--column <heading=argument>', 'read a column as this argument, or with none leave it out', columnOption)
      .addOption(new Option('--decimal <mark>', 'how to read 1.234 and 1,234').choices(['point', 'comma']))
      .addOption(new Option('--dates <order>', 'read dates as milliseconds since 1970').choices(['ymd', 'dmy', 'mdy']))
      .option('--in-order', 'send each row only when the one before has ended')
      .option('--id <name>', 'under one name, each row goes in once (default: a hash of the rows)', idOption)
      .option('--failed <file>', 'where to write the rows that fail (default: beside the file)')
      .option('--dry-run', 'check the file, list the calls, and send nothing'),
  async run(output, options, name, file) {
    const target = await readTarget(name)
    if (options.failed && resolve(options.failed) === resolve(file))
      throw new UsageError('--failed must be another file')
    const text = decodeText(file, await readFileUpTo(file, FILE_BYTES))
    await withLedger(options, async (ledger) => {
      const [declared, caller] = await Promise.all([declarationOf(ledger, target, 'methods'), ledger.whoami()])
      if (declared.allow !== 'custom' && !isInAudience(caller, declared.allow)) {
        throw new UsageError(`${caller.id} may not call ${name}`, 'UNAUTHORIZED')
      }
      const source = check(output, options, file, text, declared)
      if (options.dryRun) {
        const calls = source.rows.map(({ args }) => toPlainJson(decodeValue(encodeValue(args))))
        return output.result(
          { rows: calls.length, calls },
          calls.map((args) => JSON.stringify(args)),
        )
      }

      const { counts, failed } = await send(output, options, ledger, target, file, source)
      let failedFile: string | undefined
      if (failed.length > 0) {
        const written = source.write(failed)
        if (options.failed) writeFileSync(options.failed, written)
        failedFile = options.failed ?? writeFailedBeside(file, isJsonLines(file, text) ? '.jsonl' : '.csv', written)
        process.exitCode = 1
      }
      const lines = [
        `Imported ${counts.imported} of ${counts.rows} rows.`,
        counts.earlier > 0 && `${counts.earlier} had gone in before. To add them again, give --id with a new name.`,
        counts.proposed > 0 && `${counts.proposed} wait for approval: see psephos proposal list.`,
        failedFile && `${failed.length} failed, first ${file}:${failed[0]!.row.line}: ${failed[0]!.cause}`,
        failedFile && `They are in ${failedFile}, with their causes. Mend them there, and import that file.`,
      ]
      output.result(
        { ...counts, failed: failed.length, failedFile },
        lines.filter((line) => typeof line === 'string'),
      )
    })
  },
})
