import { fromPlainJson, InvalidValue, isPlainObject, parseExactJson, quote, within } from '@psephos/core'
import { UsageError } from '../frame/command.js'
import { isNumeric, readCell, type Spelling } from './cells.js'
import { OWN_COLUMNS, type Field } from './columns.js'
import type { FailedRow, Problem, Reading, Row, Source } from './source.js'

type Json = Record<string, unknown>

function objectIn(text: string): Json {
  try {
    const json = parseExactJson(text)
    if (isPlainObject(json)) return json
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error
    throw new InvalidValue(`expected a whole JSON object on each line (${error.message})`)
  }
  throw new InvalidValue('expected a JSON object, with a field for each argument')
}

/** Many exports put every number in quotes. */
function valueFor({ name, schema }: Field, value: unknown, spelling: Spelling): unknown {
  try {
    return typeof value === 'string' && isNumeric(schema) ? readCell(value, schema, spelling) : value
  } catch (error) {
    throw within(name, error)
  }
}

/** JSON Lines: on each line, the arguments as `psephos call` takes them. */
export function readJsonLines(text: string, { file, schema, columns, ...spelling }: Reading): Source {
  if (/^\s*\[/.test(text))
    throw new UsageError(`${file} is a JSON array: put one object on each line, as jq -c '.[]' does`)
  const fields = new Map<string, Field | undefined>()
  function argumentsOf(json: Json): Json {
    const args: Json = {}
    const taken = new Set<string>()
    for (const [name, value] of Object.entries(json)) {
      if (!fields.has(name)) {
        const field = columns.fieldFor(name)
        if (!field && !columns.isLeftOut(name)) {
          const advice = `they are ${columns.names}. To leave it out, give --column ${quote(`${name}=`)}`
          throw new InvalidValue(`no argument is named ${quote(name)}; ${advice}`)
        }
        fields.set(name, field)
      }
      const field = fields.get(name)
      if (!field) continue
      const { path } = field
      if (taken.has(path[0]!) || path.length > 1) throw new InvalidValue(`give ${path[0]} once, and whole`)
      taken.add(path[0]!)
      args[field.name] = valueFor(field, value, spelling)
    }
    return args
  }

  const rows: Row[] = []
  const problems: Problem[] = []
  const lines = text.split(/\r\n?|\n/)
  lines.forEach((written, at) => {
    if (written.trim() === '') return
    try {
      const json = objectIn(written.trim())
      const key = json[OWN_COLUMNS.key]
      rows.push({ line: at + 1, args: fromPlainJson(schema, argumentsOf(json)), key: key ? String(key) : undefined })
    } catch (error) {
      if (!(error instanceof InvalidValue)) throw error
      problems.push({ line: at + 1, message: error.message })
    }
  })

  function lineOf({ row: { line }, cause, key }: FailedRow): string {
    const own = { [OWN_COLUMNS.error]: cause, [OWN_COLUMNS.line]: line, [OWN_COLUMNS.key]: key }
    return `${JSON.stringify({ ...objectIn(lines[line - 1]!.trim()), ...own })}\n`
  }
  return { rows, problems, unread: [], write: (failed) => failed.map(lineOf).join('') }
}
