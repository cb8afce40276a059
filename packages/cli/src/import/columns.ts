/** Which argument each column of a file is for. */
import { quote, type Descriptor } from '@psephos/core'
import { UsageError } from '../frame/command.js'

/** An argument, or a field inside one. */
export interface Field {
  /** Such as `address.city`. */
  readonly name: string
  readonly path: readonly string[]
  /** Without its `optional`. */
  readonly schema: Descriptor
  /** Whether it, or an object around it, may be left out. */
  readonly isOptional: boolean
}

/** From `--column`: a field's name by heading, or nothing for a column to leave out. */
export type Renames = ReadonlyMap<string, string>

/** What the file of failed rows has besides the arguments. */
export const OWN_COLUMNS = { error: 'psephos_error', line: 'psephos_line', key: 'psephos_key' } as const

export function fieldsOf(object: Descriptor, above: readonly string[] = [], mayLack = false): Field[] {
  if (object.type !== 'object') return []
  return Object.entries(object.fields).flatMap(([name, declared]) => {
    let schema = declared
    while (schema.type === 'optional') schema = schema.of
    const path = [...above, name]
    const isOptional = mayLack || schema !== declared || schema.type === 'unknown'
    return [{ name: path.join('.'), path, schema, isOptional }, ...fieldsOf(schema, path, isOptional)]
  })
}

function plain(name: string): string {
  return name
    .normalize()
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '')
}

function isInside(inner: Field, outer: Field): boolean {
  return outer.path.every((step, at) => inner.path[at] === step)
}

export class Columns {
  readonly #renames = new Map<string, Field | undefined>()
  readonly #alike = new Map<string, Field[]>()

  constructor(
    readonly fields: readonly Field[],
    renames: Renames,
  ) {
    for (const field of fields)
      this.#alike.set(plain(field.name), [...(this.#alike.get(plain(field.name)) ?? []), field])
    for (const [heading, name] of renames) {
      const field = fields.find((field) => field.name === name)
      if (!field && name !== '')
        throw new UsageError(`--column: no argument is named ${quote(name)}; they are ${this.names}`)
      this.#renames.set(plain(heading), field)
    }
  }

  get names(): string {
    return this.fields.map(({ name }) => name).join(', ')
  }

  /** `Due Date` and `due_date` are both `dueDate`. */
  fieldFor(heading: string): Field | undefined {
    const name = plain(heading)
    if (this.#renames.has(name)) return this.#renames.get(name)
    const alike = this.#alike.get(name) ?? []
    return alike.length === 1 ? alike[0] : alike.find(({ name }) => name === heading.trim())
  }

  isLeftOut(heading: string): boolean {
    return (
      Object.values<string>(OWN_COLUMNS).includes(heading) ||
      (this.#renames.has(plain(heading)) && !this.fieldFor(heading))
    )
  }

  /**
   * Each column's field, and the headings that are not read.
   * @throws UsageError
   */
  match(place: string, headings: readonly string[]): { fields: (Field | undefined)[]; unread: string[] } {
    const fields = headings.map((heading) => this.fieldFor(heading))
    const given = fields.filter((field) => field !== undefined)
    fields.forEach((field, at) => {
      const other = fields.findIndex((outer, index) => index !== at && field && outer && isInside(field, outer))
      if (other < 0) return
      const both = `${quote(headings[other]!)} and ${quote(headings[at]!)}`
      throw new UsageError(`${place}: the columns ${both} are both for ${field!.name}: remove or rename one`)
    })
    const unread = headings.filter((heading, at) => !fields[at] && heading.trim() !== '' && !this.isLeftOut(heading))
    const lacking = this.fields.filter(
      (field) => !given.some((other) => isInside(field, other) || isInside(other, field)),
    )
    // A column that is not read may be an optional argument under another name, whose values would be lost.
    const missing = lacking.find(({ isOptional }) => !isOptional) ?? (unread.length > 0 ? lacking[0] : undefined)
    if (!missing) return { fields, unread }
    const problem = `${place}: no column is named ${missing.name}`
    if (unread.length === 0) throw new UsageError(`${problem}; the header has ${headings.map(quote).join(', ')}`)
    const advice = `if it is that argument give --column ${quote(`${unread[0]}=${missing.name}`)}`
    const otherwise = missing.isOptional ? `, and to leave it out --column ${quote(`${unread[0]}=`)}` : ''
    throw new UsageError(
      `${problem}, and no argument is named ${unread.map(quote).join(' or ')}: ${advice}${otherwise}`,
    )
  }
}
