/** What the names in an expression stand for. */
import { quote } from '@psephos/core/values'
import { badSql } from '../errors.js'
import { splitName } from '../shard-names.js'
import type { Term } from './terms.js'

export interface Named {
  name: string
  term: Term
  /** Left out of `*`. */
  isHidden?: boolean | undefined
}

export interface Relation {
  name: string | undefined
  contract?: string | undefined
  columns: Named[]
}

/** A common table expression. */
export interface Common {
  sql: string
  columns: Named[]
}

export const same = (a: string | undefined, b: string | undefined): boolean => a?.toLowerCase() === b?.toLowerCase()

export function quoted(name: string): string {
  return `"${name.replaceAll('"', '""')}"`
}

export class Scope {
  readonly relations: Relation[] = []
  /** What a name with no table may mean, and `*` lists. A column that a join is `using` is here once. */
  columns: Named[] = []
  /** The select's own results, which its other clauses may name. */
  results: Named[] = []
  readonly commons = new Map<string, Common>()

  constructor(readonly outer?: Scope) {}

  common(name: string): Common | undefined {
    return this.commons.get(name.toLowerCase()) ?? this.outer?.common(name)
  }

  find(name: string, table?: string, contract?: string): Term | undefined {
    const columns =
      table === undefined ? this.columns : this.relationsNamed(table, contract).flatMap(({ columns }) => columns)
    const found = columns.filter((column) => same(column.name, name))
    const shown = found.length > 1 ? found.filter(({ isHidden }) => !isHidden) : found
    if (found.length > 1 && shown.length !== 1)
      throw badSql(`the column ${quote(name)} is ambiguous: name its table too`)
    const result = table === undefined ? this.results.find((one) => same(one.name, name)) : undefined
    return (shown[0] ?? result)?.term ?? this.outer?.find(name, table, contract)
  }

  require(name: string, table?: string, contract?: string): Term {
    const term = this.find(name, table, contract)
    if (term) return term
    const near =
      table === undefined ? this.columns : this.relationsNamed(table, contract).flatMap(({ columns }) => columns)
    const known = [...new Set(near.filter(({ isHidden }) => !isHidden).map((column) => column.name))]
    const hint = known.length > 0 ? `; there are: ${known.join(', ')}` : ''
    throw badSql(`no column is named ${quote(table === undefined ? name : `${table}.${name}`)}${hint}`)
  }

  relationsNamed(table: string, contract?: string): Relation[] {
    const named = this.relations.filter((one) => same(one.name, table))
    if (contract === undefined) return named
    const exact = named.filter((one) => same(one.contract, contract))
    return exact.length > 0 ? exact : named.filter((one) => same(splitName(one.contract ?? '').contract, contract))
  }
}
