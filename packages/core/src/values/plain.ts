/** Plain JSON, as people type it on a command line or send it over HTTP: bigints and bytes are strings. */
import { bytesFromText, bytesToText } from './bytes.js'
import { checkValue, MEMBER_PATTERN, own, SECRET_ENVELOPE, USER_PATTERN, type Descriptor } from './schema.js'
import { encodeValue, InvalidValue, isBytes, isPlainObject, parseBigint, within } from './text.js'

/**
 * Restores the types that `schema` names, and checks the result. What already has its type is left as it is.
 * @throws InvalidValue
 */
export function fromPlainJson(schema: Descriptor, json: unknown): unknown {
  const value = restore(schema, json)
  checkValue(schema, value)
  encodeValue(value)
  return value
}

const UNKNOWN: Descriptor = { type: 'unknown' }

function restore(schema: Descriptor, json: unknown): unknown {
  switch (schema.type) {
    case 'bigint':
      if (typeof json === 'string') return parseBigint(json)
      if (!Number.isInteger(json)) return json
      if (Number.isSafeInteger(json)) return BigInt(json as number)
      throw new InvalidValue('a JSON number this large has lost digits; put it in quotes')
    case 'bytes':
      return typeof json === 'string' ? bytesFromText(json) : json
    case 'optional':
      return json === null || json === undefined ? undefined : restore(schema.of, json)
    case 'secret':
      return restore(SECRET_ENVELOPE, json)
    case 'array':
    case 'tuple':
      if (!Array.isArray(json)) return json
      return json.map((item, index) =>
        restorePart(index, schema.type === 'array' ? schema.of : schema.items[index], item),
      )
    case 'record':
    case 'object':
      if (!isPlainObject(json)) return json
      return Object.fromEntries(
        Object.entries(json).map(([key, item]) => [
          key,
          restorePart(key, schema.type === 'object' ? own(schema.fields, key) : schema.of, item),
        ]),
      )
    default:
      return json
  }
}

function restorePart(step: string | number, schema: Descriptor | undefined, json: unknown): unknown {
  try {
    return restore(schema ?? UNKNOWN, json)
  } catch (error) {
    throw within(step, error)
  }
}

/** The other way: bigints become decimal strings, bytes base64url, and undefined null. */
export function toPlainJson(value: unknown): unknown {
  return toPlainJsonWith(bytesToText, value)
}

export function toPlainJsonWith(writeBytes: (bytes: Uint8Array) => string, value: unknown): unknown {
  if (typeof value === 'bigint') return `${value}`
  if (Array.isArray(value)) return value.map((item) => toPlainJsonWith(writeBytes, item))
  if (isBytes(value)) return writeBytes(value)
  if (!isPlainObject(value)) return value ?? null
  const present = Object.entries(value).filter(([, item]) => item !== undefined)
  return Object.fromEntries(present.map(([key, item]) => [key, toPlainJsonWith(writeBytes, item)]))
}

export type JsonSchema = Record<string, unknown>

/** The JSON Schema (2020-12) of a value's plain JSON. */
export function toJsonSchema(schema: Descriptor): JsonSchema {
  const keywords = Object.entries(keywordsOf(schema))
  return Object.fromEntries(keywords.filter(([, value]) => value !== undefined))
}

function keywordsOf(schema: Descriptor): JsonSchema {
  switch (schema.type) {
    case 'unknown':
      return {}
    case 'boolean':
      return { type: 'boolean' }
    case 'user':
      return { type: 'string', pattern: USER_PATTERN.source }
    case 'member':
      return { type: 'string', pattern: MEMBER_PATTERN.source }
    case 'string':
      return { type: 'string', minLength: schema.min, maxLength: schema.max }
    case 'bytes':
      return { type: 'string', contentEncoding: 'base64url' }
    case 'int':
    case 'number':
      return { type: schema.type === 'int' ? 'integer' : 'number', minimum: schema.min, maximum: schema.max }
    case 'bigint':
      return { type: 'string', pattern: '^(0|-?[1-9][0-9]*)$', 'x-minimum': schema.min, 'x-maximum': schema.max }
    case 'enum':
      return { type: 'string', enum: schema.values }
    case 'optional':
      return { anyOf: [toJsonSchema(schema.of), { type: 'null' }] }
    case 'secret':
      return keywordsOf(SECRET_ENVELOPE)
    case 'array':
      return { type: 'array', items: toJsonSchema(schema.of), minItems: schema.min, maxItems: schema.max }
    case 'tuple':
      return { type: 'array', prefixItems: schema.items.map(toJsonSchema), items: false, minItems: schema.items.length }
    case 'record':
      return { type: 'object', additionalProperties: toJsonSchema(schema.of) }
    case 'object': {
      const fields = Object.entries(schema.fields)
      return {
        type: 'object',
        properties: Object.fromEntries(fields.map(([name, field]) => [name, toJsonSchema(field)])),
        required: fields.filter(([, { type }]) => type !== 'optional' && type !== 'unknown').map(([name]) => name),
        additionalProperties: false,
      }
    }
  }
}
