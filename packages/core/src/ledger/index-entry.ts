import { toBytes, toText } from '#primitives'
import {
  decodeKey,
  encodeKey,
  KEY_MIN,
  type KeyPart,
  InvalidValue,
  isKeyPart,
  fieldOf,
  type IndexManifest,
} from '../values/index.js'

/** Where a row sorts in an index, if it is there. A migration may meet a row of any shape, so none is assumed. */
export function indexEntryOf({ on, unique }: IndexManifest, encodedKey: string, row: unknown): string | undefined {
  const parts = on.map((field) => fieldOf(row, field))
  return parts.every(isKeyPart) ? encodeKey(parts) + (unique ? '' : encodedKey) : undefined
}

/** An index's cursor is its entry's key in hex: opaque, and safe in a URL. */
export function cursorOf(entry: string): string {
  return toText(
    Uint8Array.from(entry, (character) => character.charCodeAt(0)),
    'hex',
  )
}

/** @throws InvalidValue */
export function entryOf(cursor: unknown): string {
  if (typeof cursor !== 'string' || cursor.length > 10_000 || !/^([2-9a-f][0-9a-f])+$/.test(cursor)) {
    throw notACursor()
  }
  return String.fromCharCode(...toBytes(cursor, 'hex'))
}

/**
 * The values of the indexed fields in an entry that a cursor gave.
 * @throws InvalidValue
 */
export function fieldsOfEntry({ on, unique }: IndexManifest, entry: string): readonly KeyPart[] {
  const text = entry.split(KEY_MIN, on.length).join(KEY_MIN) + KEY_MIN
  try {
    const fields = decodeKey(text) as readonly KeyPart[]
    if (encodeKey(fields) === text && fields.length === on.length && (text === entry) === unique) return fields
  } catch {
    // Refused below.
  }
  throw notACursor()
}

function notACursor(): InvalidValue {
  return new InvalidValue('expected the next of an earlier page of this index', 'after')
}
