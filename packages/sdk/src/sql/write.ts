/** Works out all that a statement writes, and only then hands it to the transaction, so one that fails writes nothing. */
import { checkValue, encodeKey, encodeValue, type Key } from '@psephos/core/values'
import type { DeleteStmt, InsertStmt, UpdateStmt, Upsert } from 'sqlite3-parser'
import { faithfully } from '../calls/values.js'
import { Assigner } from './assign.js'
import { badSql, unsupported } from './errors.js'
import type { Execution, Table } from './execution.js'
import type { Write } from './parse.js'
import { resultOf } from './results.js'
import { nameOfTable, storedIn, type Row, type SqlTable } from './table.js'
import { assignmentsOf, changesOf, insertedBy, returnedBy, upsertOf } from './translate/writes.js'
import type { SqlResult } from './types.js'

export class Writing {
  readonly table: SqlTable
  /** By encoded key. A row with no value is deleted. */
  readonly writes = new Map<string, Row>()
  /** As `returning` shows them. */
  readonly #changed: Row[] = []
  readonly #assigner: Assigner

  constructor(
    private readonly execution: Execution,
    private readonly write: Write,
  ) {
    const { catalog, parameters } = execution.statement
    this.table = catalog.table(write.tblName.dbName?.text, write.tblName.objName.text)
    const { originals } = (this.#assigner = new Assigner(this.table))
    const remember = (text: unknown, value: unknown) =>
      typeof text === 'string' && typeof value === 'object' && originals.set(text, value)
    for (const { value, given } of parameters) remember(value, given)
    execution.onJson = (text, row, table, column) => remember(text, storedIn(table.columns[column]!, row))
  }

  /** Of the select that finds or makes its rows. */
  rows(isExplained = false): Promise<Table> {
    const { write } = this
    if (write.type !== 'InsertStmt')
      return this.execution.select('rows', () => changesOf(write), undefined, isExplained)
    const { body } = write
    if (body.type !== 'SelectInsertBody') throw unsupported('default values')
    return this.execution.select('rows', () => insertedBy(write, body.select), undefined, isExplained)
  }

  async run(): Promise<SqlResult> {
    const { write } = this
    await (write.type === 'InsertStmt' ? this.#insert(write) : this.#change(write))
    for (const { value } of this.writes.values()) faithfully(this.#name, () => encodeValue(value))
    const returned =
      write.returning && (await this.execution.select('returning', () => returnedBy(write), { current: this.#changed }))
    return { ...resultOf(returned ?? { columns: [], rows: [] }), changes: this.#changed.length }
  }

  get #name(): string {
    const { shard, ref } = this.table
    return nameOfTable(shard, ref.contract, ref.table)
  }

  async #change(write: UpdateStmt | DeleteStmt): Promise<void> {
    const isUpdate = write.type === 'UpdateStmt'
    if (isUpdate && (write.orConflict === 'Ignore' || write.orConflict === 'Replace'))
      throw unsupported(`update or ${write.orConflict.toLowerCase()}`)
    const columns = this.#assigner.columnsNamed(isUpdate ? assignmentsOf(write.sets).map(({ name }) => name) : [])
    const selected = await this.rows()
    const terms = selected.columns.slice(1).map(({ term }) => term)
    const moved: Row[] = []
    const seen = new Set<string>()
    for (const [handle, ...values] of selected.rows) {
      const before = this.execution.handled[handle as number]!
      const encoded = encodeKey(before.key)
      // A join may find one row several times.
      if (seen.size === seen.add(encoded).size) continue
      const after = isUpdate ? this.#assigner.assign(before, columns, values, terms) : before
      const isMoved = this.#encoded(after.key) !== encoded
      this.writes.set(encoded, isUpdate && !isMoved ? after : { key: before.key, value: undefined })
      this.#changed.push(after)
      if (isMoved) moved.push(after)
    }
    const stored = await this.#stored(moved)
    moved.forEach((row, at) => {
      if (this.#current(row.key, stored[at])) throw this.#taken(row.key)
      this.writes.set(encodeKey(row.key), row)
    })
  }

  async #insert(insert: InsertStmt): Promise<void> {
    const selected = await this.rows()
    const terms = selected.columns.map(({ term }) => term)
    const columns = this.#assigner.columnsNamed(
      insert.columns?.map(({ text }) => text),
      terms.length,
    )
    if (columns.length !== terms.length)
      throw badSql(`${terms.length} values for the columns ${columns.map(({ name }) => name).join(', ')}`)
    const upsert = insert.body.type === 'SelectInsertBody' ? insert.body.upsert : undefined
    if (upsert) this.#checkTarget(upsert)
    const rows = selected.rows.map((values) => this.#assigner.assign(undefined, columns, values, terms))
    for (const { key } of rows) this.#encoded(key)
    const isBlind = insert.orConflict === 'Replace' && !upsert
    // Even with no keys, this confirms the schema that the rows were made by.
    const stored = await (isBlind ? this.execution.readerOf(this.table).fetchRows([]) : this.#stored(rows))
    for (const [at, row] of rows.entries()) {
      const current = isBlind ? undefined : this.#current(row.key, stored[at])
      if (current && !upsert && insert.orConflict !== 'Ignore') throw this.#taken(row.key)
      const written = current ? await this.#upserted(insert, upsert, current, row) : row
      if (!written) continue
      this.writes.set(encodeKey(row.key), written)
      this.#changed.push(written)
    }
  }

  #checkTarget({ index, next }: Upsert): void {
    const names = index?.targets.map(({ expr }) => (expr.type === 'Id' ? expr.name : '')) ?? []
    const isKey = this.#assigner.columnsNamed(names).every(({ of }) => of === 'key')
    if (!isKey || next || index?.whereClause) throw unsupported('a conflict on anything but the key')
  }

  async #upserted(
    insert: InsertStmt,
    upsert: Upsert | undefined,
    current: Row,
    excluded: Row,
  ): Promise<Row | undefined> {
    const action = upsert?.doClause
    if (action?.type !== 'SetUpsertDo') return undefined
    const columns = this.#assigner.columnsNamed(assignmentsOf(action.sets).map(({ name }) => name))
    if (columns.some(({ of }) => of === 'key')) throw unsupported('setting the key on a conflict')
    const given = { current: [current], excluded: [excluded] }
    const { rows, columns: results } = await this.execution.select('upsert', () => upsertOf(insert, action), given)
    return (
      rows[0] &&
      this.#assigner.assign(
        current,
        columns,
        rows[0],
        results.map(({ term }) => term),
      )
    )
  }

  async #stored(rows: readonly Row[]): Promise<(Row | null)[]> {
    return rows.length === 0 ? [] : this.execution.readerOf(this.table).fetchRows(rows.map(({ key }) => key))
  }

  /** With this statement's writes so far. */
  #current(key: Key, stored: Row | null | undefined): Row | undefined {
    const row = this.writes.get(encodeKey(key)) ?? stored
    return row?.value === undefined ? undefined : row
  }

  #encoded(key: Key): string {
    return faithfully(`${this.#name}.key`, () => (checkValue(this.table.declared.key, key), encodeKey(key)))
  }

  #taken(key: Key): Error {
    return badSql(`${this.#name} already has a row with the key ${encodeValue(key).slice(0, 200)}`, 'NOT_UNIQUE')
  }
}
