/** The fields that an index names. `address.city` is a path, unless a field has that very name. */
import { own, type Descriptor } from './schema.js'
import { isPlainObject } from './text.js'

export function fieldOf(row: unknown, path: string): unknown {
  const inside = (value: unknown, name: string): unknown => (isPlainObject(value) ? own(value, name) : undefined)
  return inside(row, path) ?? (path.includes('.') ? path.split('.').reduce(inside, row) : undefined)
}

/** Those of an object, which may be optional. */
export function fieldsIn(schema: Descriptor | undefined): Readonly<Record<string, Descriptor>> {
  return schema?.type === 'optional' ? fieldsIn(schema.of) : schema?.type === 'object' ? schema.fields : {}
}

export function schemaOfField(row: Descriptor, path: string): Descriptor | undefined {
  const inside = (schema: Descriptor | undefined, name: string) => own(fieldsIn(schema), name)
  return inside(row, path) ?? path.split('.').reduce(inside, row)
}
