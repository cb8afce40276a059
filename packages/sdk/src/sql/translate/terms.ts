/** Translated expressions, and what is known of their values before any is computed. */
import type { Descriptor } from '@psephos/core/values'
import { badSql } from '../errors.js'

/**
 * An `integer` is a safe one, and a `whole` is computed from those, so that it may have become a bigint. A `number` is as stored or written, while a `fraction` is computed and may be one that
 * SQLite cannot order. An `any` is a stored value with no schema, and a `mixed` may be anything.
 */
export type Kind =
  'null' | 'boolean' | 'integer' | 'whole' | 'bigint' | 'number' | 'fraction' | 'text' | 'bytes' | 'any' | 'mixed'

export interface Term {
  sql: string
  kind: Kind
  /** Of text that stands for a number if it meets one, as a parameter or a piece of JSON may: that number's kind. */
  spells?: Kind
  /** Of a value as it is stored. */
  schema?: Descriptor
  /** The columns of its nested fields that indexes name, by path. */
  nested?: { path: string; columns: ReadonlyMap<string, Term> }
  /** Of a row, such as `(a, b)`. */
  parts?: Term[]
}

export const isWhole = (kind: Kind): boolean => ['null', 'boolean', 'integer', 'whole', 'bigint'].includes(kind)
export const isNumber = (kind: Kind): boolean => ['integer', 'whole', 'bigint', 'number', 'fraction'].includes(kind)

export function merge(a: Kind, b: Kind): Kind {
  if (a === b || b === 'null') return a
  if (a === 'null') return b
  if (isWhole(a) && isWhole(b)) return a === 'bigint' || b === 'bigint' ? 'bigint' : 'whole'
  const isComputed = [a, b].some((kind) => kind === 'fraction' || kind === 'mixed')
  if (isNumber(a) && isNumber(b)) return isComputed ? 'fraction' : 'number'
  return isComputed ? 'mixed' : 'any'
}

export function kindOfAll(terms: readonly Term[]): Kind {
  return terms.reduce<Kind>((all, { kind }) => merge(all, kind), 'null')
}

/** Whether it may be a bigint from JSON with no schema, which nothing tells from text of the same digits. */
const isUntyped = ({ spells }: Term): boolean => spells === 'mixed'

/** Of an expression that gives one of these. */
export function oneOf(sql: string, terms: readonly Term[]): Term {
  return { sql, kind: kindOfAll(terms), spells: terms.some(isUntyped) ? 'mixed' : undefined }
}

/** Numbers and text sort differently, so it is an error to order what could be either. */
export function orderable(term: Term): Term {
  return isUntyped(term) ? call('exact_orderable', term.kind, term) : term
}

/** A literal or a parameter that spells a number is that number in the rows where JSON has one. */
function meeting(term: Term, other: Term): Term {
  return term.kind === 'text' && term.spells && isUntyped(other) ? call('exact_meet', 'mixed', term, other) : term
}

export function call(name: string, kind: Kind, ...args: Term[]): Term {
  return { sql: `${name}(${args.map(({ sql }) => sql)})`, kind }
}

export const boolean = (sql: string): Term => ({ sql: `(${sql})`, kind: 'boolean' })

/** What SQLite gives as an INTEGER would pass for a bigint. */
export const counted = (sql: string): Term => ({ sql: `(${sql} + 0.0)`, kind: 'integer' })

/** SQLite would take a large bigint for false. */
export function truthOf({ sql, kind }: Term): string {
  return kind === 'boolean' || kind === 'text' ? sql : `(${sql} <> 0)`
}

export function textOf(term: Term): Term {
  return term.kind === 'text' || term.kind === 'bytes' ? term : call('exact_text', 'text', term)
}

/** As an operand of arithmetic. */
export function operand(term: Term): Term {
  return term.kind === 'boolean' ? counted(term.sql) : term.spells ? { ...term, kind: term.spells } : term
}

/** Decides where SQLite's own comparisons will do. */
export class Ordering {
  /** Whether `isWide` would change the statement. */
  dependsOnWidth = false

  /** @param isWide The statement has met a bigint below −2^63. */
  constructor(private readonly isWide: boolean) {}

  needsRank(kind: Kind, isOrdered = true): boolean {
    if (kind === 'fraction' || kind === 'mixed') return true
    if (!isOrdered || !['whole', 'bigint', 'number', 'any'].includes(kind)) return false
    this.dependsOnWidth = true
    return this.isWide
  }

  sorted(term: Term): Term {
    return this.needsRank(term.kind) ? call('exact_rank', 'text', orderable(term)) : orderable(term)
  }

  /** The same terms, such that SQLite compares them rightly with one another. */
  align(terms: readonly Term[], isOrdered: boolean): Term[] {
    const width = terms[0]!.parts?.length
    if (width && terms.every(({ parts }) => parts?.length === width)) {
      const columns = terms[0]!.parts!.map((_, at) =>
        this.align(
          terms.map(({ parts }) => parts![at]!),
          isOrdered,
        ),
      )
      return terms.map((_, at) => rowOf(columns.map((column) => column[at]!)))
    }
    const meetsNumber = terms.some(({ kind }) => isNumber(kind))
    const met = terms.map((term) => {
      if (meetsNumber && term.spells) return call('exact_number', term.spells, term)
      return isOrdered ? orderable(term) : term
    })
    if (met.some(({ kind }) => kind === 'text' || kind === 'bytes')) {
      if (meetsNumber) throw badSql('text cannot be compared with a number: cast one of them')
      return met
    }
    // A whole number has one form, so it equals no fraction by mistake. Left as it is, it can be looked up by key.
    const [first, ...rest] = met.map(({ kind }) => isWhole(kind))
    if (!isOrdered && (first || rest.every(Boolean))) return met
    return met.some(({ kind }) => this.needsRank(kind, isOrdered))
      ? met.map((term) => call('exact_rank', 'text', term))
      : met
  }

  compare(left: Term, operator: string, right: Term): Term {
    const [a, b] = this.align([meeting(left, right), meeting(right, left)], /^[<>]=?$/.test(operator))
    return boolean(`${a!.sql} ${operator} ${b!.sql}`)
  }
}

export function rowOf(parts: Term[]): Term {
  return parts.length === 1 ? parts[0]! : { sql: `(${parts.map(({ sql }) => sql)})`, kind: 'mixed', parts }
}
