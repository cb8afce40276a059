/** Values inside JSON, which keep their types wherever a schema says what they are. */
import { fieldsIn, own, type Descriptor } from '@psephos/core/values'
import { columnOf, type Form } from '../columns.js'
import { call, truthOf, type Kind, type Term } from './terms.js'

const UNKNOWN: Descriptor = { type: 'unknown' }

export function kindOfForm(form: Form): Kind {
  return form === 'json' ? 'text' : form
}

/** Given a value that SQLite took from JSON, in which a bigint is a string. */
export function typed(term: Term, declared: Descriptor | undefined): Term {
  const { form, schema } = columnOf('', declared ?? UNKNOWN, 'value')
  if (form === 'any') return { sql: term.sql, kind: term.kind, spells: 'mixed' }
  if (form === 'bigint') return call('exact_number', 'bigint', term)
  return { sql: term.sql, kind: form === 'bytes' ? 'text' : kindOfForm(form), schema }
}

/** With no step, of any item. */
export function schemaInside(schema: Descriptor | undefined, step?: string): Descriptor | undefined {
  if (schema?.type === 'optional') return schemaInside(schema.of, step)
  if (schema?.type === 'array' || schema?.type === 'record') return schema.of
  if (step === undefined) return undefined
  return schema?.type === 'tuple' ? schema.items[Number(step)] : own(fieldsIn(schema), step)
}

/** Of `city`, `0` or `$.lines[0].price`. Undefined for a path that is not as plain as those. */
export function stepsOf(path: string): string[] | undefined {
  if (!/^(\$(\.[\w-]+|\[\d+\])*|\w+)$/.test(path)) return undefined
  return path.match(/[\w-]+/g) ?? []
}

/** `->`, or with `isValue`, `->>`. */
export function extract(json: Term, path: Term, steps: string[] | undefined, isValue: boolean): Term {
  const schema = steps?.reduce(schemaInside, json.schema)
  const nested = json.nested && steps && { ...json.nested, path: [json.nested.path, ...steps].join('.') }
  const piece: Term = { sql: `(${json.sql} -> ${jsonOf(path).sql})`, kind: 'text', schema, nested }
  if (!isValue) return piece
  return nested?.columns.get(nested.path) ?? { ...typed(call('exact_parsed', 'mixed', piece), schema), nested }
}

/** As an argument of a function that makes JSON. */
export function jsonOf(term: Term): Term {
  if (term.kind === 'boolean') {
    return { sql: `json(case ${truthOf(term)} when 1 then 'true' when 0 then 'false' end)`, kind: 'text' }
  }
  if (term.schema && columnOf('', term.schema, 'value').form === 'json') return call('json', 'text', term)
  return term.kind === 'text' ? term : call('exact_json', 'mixed', term)
}
