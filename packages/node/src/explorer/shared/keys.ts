import { encodeKey, fromPlainJson, InvalidValue, parseExactJson, type Descriptor, type Key } from '@psephos/core/values'

/** The keys that typed text may stand for: itself, a number, a bigint, a boolean, or a tuple written as JSON. */
export function keysFrom(typed: string, schema?: Descriptor): Key[] {
  const keys: Key[] = typed.isWellFormed() ? [typed] : []
  if (/^-?\d{1,1000}$/.test(typed)) keys.push(BigInt(typed))
  try {
    const parsed = parseKey(typed, schema)
    encodeKey(parsed)
    keys.push(parsed)
  } catch {
    // Then it is plain text.
  }
  return keys
}

/**
 * Typed text is a string, unless the table's keys are numbers or it is a tuple. Whether it fits is for the node to say.
 * @throws InvalidValue
 */
export function prefixFrom(typed: string, schema: Descriptor): Key {
  const { type } = partOf(schema, 0)
  const isTuple = typed[0] === '[' && ['tuple', 'array', 'unknown'].includes(schema.type)
  if (isTuple || ['int', 'number', 'boolean'].includes(type)) {
    try {
      return parseKey(typed, schema)
    } catch (error) {
      if (error instanceof InvalidValue) throw error
    }
  }
  return type === 'bigint' ? (fromPlainJson({ type }, typed.trim()) as bigint) : typed.toWellFormed()
}

function partOf(schema: Descriptor | undefined, at: number): Descriptor {
  return (
    (schema?.type === 'tuple' ? schema.items[at] : schema?.type === 'array' ? schema.of : schema) ?? { type: 'unknown' }
  )
}

/** JSON has no bigints, so the schema says which parts of a tuple are. */
function parseKey(typed: string, schema?: Descriptor): Key {
  const json = parseExactJson(typed)
  if (!Array.isArray(json)) return json as Key
  return json.map((part, at) => (partOf(schema, at).type === 'bigint' ? fromPlainJson({ type: 'bigint' }, part) : part))
}
