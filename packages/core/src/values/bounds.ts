/** Keys of different types sort apart, so a bound of the wrong type would give the wrong rows, with nothing said. */
import { schemaOfField } from './fields.js'
import type { IndexManifest, TableManifest } from './manifest.js'
import type { KeyBounds } from './range.js'
import { checkValue, type Descriptor } from './schema.js'
import { InvalidValue, within } from './text.js'

export type TableSchemas = Pick<TableManifest, 'key' | 'value'>

const UNKNOWN: Descriptor = { type: 'unknown' }

/** What a scan of the table, or of one of its indexes, sorts by. */
export function orderOf({ key, value }: TableSchemas, index?: Pick<IndexManifest, 'on'>): Descriptor {
  if (!index) return key
  return {
    type: 'tuple',
    items: index.on.map((field) => schemaOfField(value, field) ?? UNKNOWN),
  }
}

/**
 * A bound may be the first parts of a key, and may lie where no key can: past a `max`, or between two users' ids.
 * @throws InvalidValue
 */
export function checkKeyBounds(order: Descriptor, bounds: KeyBounds & { after?: unknown }, isIndex: boolean): void {
  for (const name of ['prefix', 'from', 'to', 'after'] as const) {
    const bound = bounds[name]
    if (bound === undefined || (name === 'prefix' && Array.isArray(bound) && bound.length === 0)) continue
    try {
      checkBound(order, bound, name === 'prefix' && (isIndex || typeof bound !== 'string'))
    } catch (error) {
      throw within(name, error)
    }
  }
}

/** @param isExact Whether keys must equal its parts, and not only sort around them or begin with their text. */
function checkBound(order: Descriptor, bound: unknown, isExact: boolean): void {
  if (order.type === 'optional') return checkBound(order.of, bound, isExact)
  if (order.type !== 'tuple' && order.type !== 'array') return checkValue(loosened(order, isExact), bound)
  const schemaAt = (at: number): Descriptor => (order.type === 'array' ? order.of : (order.items[at] ?? UNKNOWN))
  if (!Array.isArray(bound)) return checkBound(schemaAt(0), bound, isExact)
  if (order.type === 'tuple' && bound.length > order.items.length) {
    throw new InvalidValue(`expected an array of at most ${order.items.length}, got an array of ${bound.length}`)
  }
  bound.forEach((part, at) => {
    try {
      checkBound(schemaAt(at), part, isExact)
    } catch (error) {
      throw within(at, error)
    }
  })
}

function loosened(schema: Descriptor, isExact: boolean): Descriptor {
  switch (schema.type) {
    case 'user':
    case 'member':
    case 'enum':
      return isExact ? schema : { type: 'string' }
    case 'int':
      return { type: isExact ? 'int' : 'number' }
    case 'string':
    case 'number':
      return { type: schema.type }
    case 'bigint':
      return { type: 'bigint' }
    default:
      return schema
  }
}
