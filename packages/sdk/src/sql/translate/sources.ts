/** What a `from` clause can name, each with its columns. */
import type { SqlTable } from '../table.js'
import { kindOfForm, schemaInside, typed } from './json.js'
import type { Named } from './scope.js'
import { call, type Term } from './terms.js'

/** The column by which a write finds a row again. No statement can spell it. */
export const HANDLE = '\0handle'

export function columnsOfTable({ columns }: SqlTable, alias: string): Named[] {
  const terms = columns.map(({ form, schema }, at): Term => ({
    sql: `${alias}.f${at}`,
    kind: kindOfForm(form),
    schema,
  }))
  const byPath = new Map(columns.flatMap(({ path }, at) => (path === undefined ? [] : [[path, terms[at]!] as const])))
  const named = columns.map(({ name, isHidden, of, part }, at): Named => {
    const nested = of === 'value' && part !== undefined ? { path: `${part}`, columns: byPath } : undefined
    return { name, isHidden, term: { ...terms[at]!, nested } }
  })
  return [...named, { name: HANDLE, isHidden: true, term: { sql: `${alias}.handle`, kind: 'integer' } }]
}

/** Of a subquery or a common table expression. */
export function columnsOfSelect(columns: readonly Named[], alias: string): Named[] {
  return columns.map(({ name, term: { kind, spells, schema } }, at) => ({
    name,
    term: { sql: `${alias}.c${at}`, kind, spells, schema },
  }))
}

/** Of `json_each` and `json_tree`. `json` is given only if its items are the rows. */
export function columnsOfJson(json: Term | undefined, alias: string): Named[] {
  return ['key', 'value', 'type', 'atom', 'id', 'parent', 'fullkey', 'path'].map((name) => {
    const text: Term = { sql: `${alias}."${name}"`, kind: 'text' }
    if (['type', 'fullkey', 'path'].includes(name)) return { name, term: text }
    const value = call('exact_native', 'any', text)
    return { name, term: name === 'value' || name === 'atom' ? typed(value, schemaInside(json?.schema)) : value }
  })
}
