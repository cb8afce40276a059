/** One statement's selects, run to their end within its limits. */
import { Recent } from '@psephos/core'
import type { QualifiedName, Select } from 'sqlite3-parser'
import type { Catalog } from './catalog.js'
import { withEngine } from './engine/pool.js'
import type { Value } from './engine/sqlite.js'
import type { NamedTable, Origin, Run } from './engine/virtual-tables.js'
import { overLimit } from './errors.js'
import { SQL_LIMITS } from './limits.js'
import type { Parameter } from './parameters.js'
import { smallestLimit, type Parsed } from './parse.js'
import { TableReader } from './reader.js'
import type { Row, SqlTable } from './table.js'
import type { Selected } from './translate/expressions.js'
import { Scope, type Named } from './translate/scope.js'
import { Selects } from './translate/selects.js'
import { Ordering } from './translate/terms.js'

const FIRST_PAGE = 128

export interface Statement {
  parsed: Parsed
  parameters: Parameter[]
  catalog: Catalog
  isFrugal: boolean
  maxRows: number
  /** @throws if its time is up, or it was cancelled */
  check(): void
}

export interface Table {
  columns: Named[]
  rows: Value[][]
}

interface Translation extends Selected {
  tables: NamedTable[]
  constants: Value[]
  dependsOnWidth: boolean
}

/** SQLite would sort a value wrongly, so the select is translated anew with ranks, and starts again. */
class Misfit extends Error {}

const translations = new WeakMap<Parsed, Recent<string, Translation>>()

export class Execution {
  /** By handle. */
  readonly handled: Row[] = []
  onJson: Run['onJson']
  readonly #readers = new Map<SqlTable, TableReader>()
  readonly #limit: number

  constructor(readonly statement: Statement) {
    this.#limit = smallestLimit(statement.parsed, statement.parameters)
  }

  get hasRows(): boolean {
    return [...this.#readers.values()].some(({ hasRows }) => hasRows)
  }

  readerOf = (table: SqlTable): TableReader => {
    const { catalog, isFrugal } = this.statement
    const firstPage =
      this.#limit <= 1000 && (isFrugal || this.#limit > 16) ? this.#limit : this.#limit <= 16 ? 16 : FIRST_PAGE
    if (!this.#readers.has(table))
      this.#readers.set(table, new TableReader(table, catalog.sourceOf(table), { firstPage, isFrugal }))
    return this.#readers.get(table)!
  }

  /** @param part Names this select among those of its statement. */
  async select(part: string, select: () => Select, given?: Run['given'], isExplained = false): Promise<Table> {
    try {
      return await this.#run(this.#translate(part, select, false), given, isExplained)
    } catch (error) {
      if (!(error instanceof Misfit)) throw error
      return this.#run({ ...this.#translate(part, select, true), dependsOnWidth: false }, given, isExplained)
    }
  }

  #translate(part: string, select: () => Select, isWide: boolean): Translation {
    const { parsed, parameters, catalog } = this.statement
    if (!translations.has(parsed)) translations.set(parsed, new Recent(8))
    const kinds = parameters.map(({ kind, spells }) => ({ kind, spells }))
    const id = `${part} ${isWide} ${catalog.id} ${kinds.map(({ kind, spells }) => kind + (spells ?? ''))}`
    const known = translations.get(parsed)!.get(id)
    if (known) return known
    const tableNamed = ({ dbName, objName, origin = 'ledger' }: QualifiedName & { origin?: Origin }): NamedTable => ({
      table: catalog.table(dbName?.text, objName.text),
      origin,
    })
    const selects = new Selects(tableNamed, parsed.text, parsed.slots, kinds, new Ordering(isWide))
    const selected = selects.select(select(), new Scope())
    const { tables, constants, ordering } = selects
    const translation = { ...selected, tables, constants, dependsOnWidth: ordering.dependsOnWidth }
    translations.get(parsed)!.set(id, translation)
    return translation
  }

  #run(translation: Translation, given: Run['given'], isExplained: boolean): Promise<Table> {
    const { parameters, check, maxRows } = this.statement
    const rows: Value[][] = []
    let length = 0
    const onRow = (row: Value[]): void => {
      if (rows.push(row) > maxRows)
        throw overLimit(`the result has more than ${maxRows} rows: add a limit, or raise maxRows`)
      for (const value of row) length += 16 + ((value as { length?: number } | null)?.length ?? 0)
      if (length > SQL_LIMITS.resultLength)
        throw overLimit(`a result may hold ${SQL_LIMITS.resultLength >> 20} Mi characters: select less`)
    }
    return withEngine(check, async (engine) => {
      await engine.run({
        sql: (isExplained ? 'explain query plan ' : '') + translation.sql,
        tables: translation.tables,
        values: [...parameters.map(({ value }) => value), ...translation.constants],
        hasLimit: this.#limit < Infinity,
        given,
        check,
        onRow,
        onJson: this.onJson,
        readerOf: this.readerOf,
        handleOf: (row) => this.handled.push(row) - 1,
        onMisfit() {
          if (translation.dependsOnWidth) throw new Misfit()
        },
      })
      return isExplained ? planIn(rows, (plan) => engine.describePlan(plan)) : { columns: translation.columns, rows }
    })
  }
}

/** SQLite's own plan, one line for each step, with what each table is asked of the ledger. */
function planIn(steps: Value[][], describe: (plan: number) => string): Table {
  const depths = new Map<Value, number>()
  const rows = steps.map(([id, parent, , detail]) => {
    depths.set(id!, (depths.get(parent!) ?? -1) + 1)
    const line = `${detail as string}`.replace(
      /^SCAN (.*)#\d+( EXISTS)? VIRTUAL TABLE INDEX (\w+):/,
      (_, alias: string, __, plan: string) => `${alias}: ${describe(Number(plan))}`,
    )
    return ['  '.repeat(depths.get(id!)!) + line.replace(/#\d+/g, '')]
  })
  return { columns: [{ name: 'plan', term: { sql: '', kind: 'text' } }], rows }
}
