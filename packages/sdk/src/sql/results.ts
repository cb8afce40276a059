import type { Value } from './engine/sqlite.js'
import type { Table } from './execution.js'
import { finish, isNumeric } from './numbers.js'
import type { Term } from './translate/terms.js'
import type { SqlResult } from './types.js'

export function finished(value: Value, { kind, schema }: Term): unknown {
  if (!isNumeric(value)) return value
  if (kind === 'boolean') return Number(value) !== 0
  // As the 0 of `coalesce(sum(amount), 0)` is.
  if (kind === 'bigint' && typeof value === 'number') return BigInt(value)
  return schema?.type === 'number' ? Number(value) : finish(value)
}

/** A name that is repeated gets `:1`, `:2`…, so that no column hides another. */
export function resultOf({ columns, rows }: Table): SqlResult {
  const taken = new Set<string>()
  const names = columns.map(({ name }) => {
    let unique = name
    for (let count = 1; taken.has(unique); count++) unique = `${name}:${count}`
    taken.add(unique)
    return unique
  })
  const objects = rows.map((row) =>
    Object.fromEntries(names.map((name, at) => [name, finished(row[at]!, columns[at]!.term)])),
  )
  return { columns: names, rows: objects }
}
