/** Writes a parsed `select` out again, with every name resolved, so that each expression's kind is known. */
import { quote } from '@psephos/core/values'
import type * as Ast from 'sqlite3-parser'
import { nameOf, type NamedTable } from '../engine/virtual-tables.js'
import { badSql, overLimit, unsupported } from '../errors.js'
import { SQL_LIMITS } from '../limits.js'
import { collated, directionOf, Expressions, type Selected } from './expressions.js'
import { quoted, same, Scope, type Named } from './scope.js'
import { columnsOfJson, columnsOfSelect, columnsOfTable } from './sources.js'
import { call, oneOf, textOf, type Term } from './terms.js'

const [CROSS, NATURAL, LEFT, RIGHT] = [2, 4, 8, 16]
const OUTER_JOINS: Record<number, string> = { [LEFT]: 'left join', [RIGHT]: 'right join', [LEFT | RIGHT]: 'full join' }
const COMPOUNDS = { Union: 'union', UnionAll: 'union all', Except: 'except', Intersect: 'intersect' }
const MATERIALIZED = { Any: '', Yes: 'materialized ', No: 'not materialized ' }

export class Selects extends Expressions {
  readonly tables: NamedTable[] = []
  #aliases = 0
  #selects = 0

  constructor(
    private readonly tableNamed: (name: Ast.QualifiedName) => NamedTable,
    ...rest: ConstructorParameters<typeof Expressions>
  ) {
    super(...rest)
  }

  /** @param onArm Is told of the columns so far, after each part of a compound. */
  select(select: Ast.Select, outer: Scope, onArm?: (columns: Named[]) => void): Selected {
    if (++this.#selects > SQL_LIMITS.selects) throw overLimit(`a statement may hold ${SQL_LIMITS.selects} selects`)
    return this.nested(() => {
      const shared = new Scope(outer)
      const commons = select.with?.ctes.map((common) => this.#common(common, shared))
      const scope = new Scope(shared)
      let { sql, columns } = this.#arm(select.select, scope)
      for (const { operator, select: arm } of select.compounds ?? []) {
        onArm?.(columns)
        const next = this.#arm(arm, new Scope(shared))
        sql += ` ${COMPOUNDS[operator]} ${next.sql}`
        columns = mergeColumns(columns, next.columns)
      }
      if (select.orderBy) {
        const isCompound = Boolean(select.compounds?.length) || select.select.type === 'SelectValues'
        sql = this.#ordered({ sql, columns }, select.orderBy, isCompound ? undefined : scope)
      }
      const { expr, offset } = select.limit ?? {}
      if (expr)
        sql += ` limit ${this.term(expr, shared).sql}${offset ? ` offset ${this.term(offset, shared).sql}` : ''}`
      return { sql: commons ? `with recursive ${commons} ${sql}` : sql, columns }
    })
  }

  #alias(name: string): string {
    return quoted(`${name}#${++this.#aliases}`)
  }

  /** One that refers to itself is translated again until its columns' kinds no longer widen. */
  #common(
    { tblName: { text: name }, columns: given, materialized, select }: Ast.CommonTableExpr,
    scope: Scope,
  ): string {
    const sql = this.#alias(name)
    const define = (columns: Named[]): void => {
      if (given && given.length !== columns.length)
        throw badSql(`${quote(name)} has ${columns.length} columns, and names ${given.length}`)
      const named = columns.map((column, at) => ({ ...column, name: given?.[at]!.colName.text ?? column.name }))
      scope.commons.set(name.toLowerCase(), { sql, columns: named })
    }
    for (let assumed: Named[] | undefined; ;) {
      const selected = this.select(select, scope, (columns) => define((assumed ??= columns)))
      const columns = assumed ? mergeColumns(assumed, selected.columns) : selected.columns
      define(columns)
      const isSettled = !assumed || assumed.every(({ term }, at) => isAlike(term, columns[at]!.term))
      if (isSettled || !selected.sql.includes(sql)) return `${sql} as ${MATERIALIZED[materialized]}(${selected.sql})`
      assumed = columns
    }
  }

  #arm(arm: Ast.OneSelect, scope: Scope): Selected {
    if (arm.type === 'SelectValues') {
      const rows = arm.values.map(({ values }) =>
        values.map((expr, at) => ({ name: `column${at + 1}`, term: this.term(expr, scope) })),
      )
      const listed = rows.map((row) => `(${row.map(({ term }) => term.sql)})`)
      const columns = rows.reduce(mergeColumns)
      return { sql: `select ${columns.map(({ name }, at) => `${name} as c${at}`)} from (values ${listed})`, columns }
    }
    const from = arm.from?.select && this.#from(arm.from, scope)
    const columns = (scope.results = arm.columns.flatMap((column) => this.#results(column, scope)))
    const grouped = arm.groupBy?.map((expr) => columns[ordinalOf(expr, columns) ?? -1]?.term ?? this.term(expr, scope))
    const clauses = [
      `select ${arm.distinctness === 'Distinct' ? 'distinct ' : ''}${columns.map(({ term }, at) => `${term.sql} as c${at}`)}`,
      from && `from ${from}`,
      arm.whereClause && `where ${this.condition(arm.whereClause, scope)}`,
      grouped && `group by ${grouped.map(notAnOrdinal)}`,
      arm.having && `having ${this.condition(arm.having, scope)}`,
      arm.windowClause &&
        `window ${arm.windowClause.map(({ name, window }) => `${quoted(name.text)} as ${this.window(window, scope)}`)}`,
    ]
    return { sql: clauses.filter(Boolean).join(' '), columns }
  }

  #results(column: Ast.ResultColumn, scope: Scope): Named[] {
    if (column.type === 'ExprResultColumn') {
      const { expr, alias } = column
      return [{ name: alias?.name.text ?? nameIn(expr) ?? this.sourceOf(expr), term: this.term(expr, scope) }]
    }
    const table = column.type === 'TableStarResultColumn' ? column.table.text : undefined
    const all = table === undefined ? scope.columns : scope.relationsNamed(table).flatMap(({ columns }) => columns)
    if (all.length === 0) throw badSql(table === undefined ? '* needs a table' : `no table is named ${quote(table)}`)
    return all.filter(({ isHidden }) => !isHidden)
  }

  /** With no scope, only the results can be named. */
  #ordered({ sql, columns }: Selected, orderBy: readonly Ast.SortedColumn[], scope: Scope | undefined): string {
    let isWrapped = false
    const keys = orderBy.map((sorted) => {
      const collation = sorted.expr.type === 'CollateExpr' ? sorted.expr : undefined
      const expr = collation?.expr ?? sorted.expr
      const name = expr.type === 'Id' || !scope ? nameIn(expr) : undefined
      const at =
        ordinalOf(expr, columns) ?? columns.findIndex((column) => name !== undefined && same(column.name, name))
      if (at < 0 && !scope)
        throw badSql(`a compound select can be ordered only by its columns, not by ${this.sourceOf(expr)}`)
      const term =
        at < 0 ? this.term(expr, scope!) : scope ? columns[at]!.term : { ...columns[at]!.term, sql: `c${at}` }
      const ranked = this.ordering.sorted(term)
      isWrapped ||= !scope && ranked !== term
      const key = ranked === term && at >= 0 ? { ...term, sql: `${at + 1}` } : { ...ranked, sql: notAnOrdinal(ranked) }
      return (collation ? collated(key, collation.collation) : key).sql + directionOf(sorted)
    })
    return `${isWrapped ? `select * from (${sql})` : sql} order by ${keys}`
  }

  #from({ select, joins }: Ast.FromClause, scope: Scope): string {
    const start = scope.columns.length
    let sql = this.#source(select!, scope)
    for (const { operator, table, constraint } of joins ?? []) {
      const type = operator.type === 'TypedJoinJoinOperator' ? (operator.joinType ?? 0) : 0
      const middle = scope.columns.length
      sql += ` ${OUTER_JOINS[type & (LEFT | RIGHT)] ?? (type & CROSS ? 'cross join' : 'join')} ${this.#source(table, scope)}`
      if (constraint?.type === 'OnJoinConstraint') sql += ` on ${this.condition(constraint.expr, scope)}`
      else if (constraint || type & NATURAL) sql += this.#using(constraint?.columns, type, scope, start, middle)
    }
    return sql
  }

  /** The columns of the join's left side begin at `start`, and those of its right at `middle`. */
  #using(names: Ast.DistinctNames | undefined, type: number, scope: Scope, start: number, middle: number): string {
    const [left, right] = [scope.columns.slice(start, middle), scope.columns.slice(middle)]
    const find = (side: Named[], name: string) => side.find((column) => same(column.name, name))
    const shared =
      names?.map(({ text }) => text) ??
      right.filter((one) => !one.isHidden && find(left, one.name)).map(({ name }) => name)
    const tests = shared.map((name) => {
      const [a, b] = [find(left, name), find(right, name)]
      if (!a || !b) throw badSql(`cannot join using ${quote(name)}: both sides must have that column`)
      const either = type & RIGHT ? oneOf(`coalesce(${a.term.sql},${b.term.sql})`, [a.term, b.term]) : a.term
      scope.columns = scope.columns.filter((one) => one !== b).map((one) => (one === a ? { ...a, term: either } : one))
      return this.ordering.compare(a.term, '=', b.term).sql
    })
    return tests.length === 0 ? '' : ` on ${tests.join(' and ')}`
  }

  #source(source: Ast.SelectTable, scope: Scope): string {
    const given = source.alias?.name.text
    if (source.type === 'SubSelectTable') {
      if (given) throw unsupported('an alias for a join in parentheses', 'use a subquery')
      return `(${this.#from(source.from, scope)})`
    }
    const { dbName, objName } =
      source.type === 'SelectSelectTable' ? ({} as Partial<Ast.QualifiedName>) : source.tblName
    const name = given ?? objName?.text
    const alias = this.#alias(name ?? 'subquery')
    const add = (sql: string, columns: Named[], isNamedAlone = true): string => {
      scope.relations.push({ name, contract: given ? undefined : dbName?.text, columns })
      if (isNamedAlone) scope.columns = [...scope.columns, ...columns]
      return `${sql} as ${alias}`
    }
    if (source.type === 'SelectSelectTable') {
      const { sql, columns } = this.select(source.select, scope.outer!)
      return add(`(${sql})`, columnsOfSelect(columns, alias))
    }
    if (source.type === 'TableCallSelectTable') {
      const called = objName!.text.toLowerCase()
      if (called !== 'json_each' && called !== 'json_tree')
        throw unsupported(`${called}()`, 'only json_each and json_tree are')
      const args = (source.args ?? []).map((arg) => this.term(arg, scope))
      const json = called === 'json_each' && args.length === 1 ? args[0] : undefined
      return add(call(called, 'any', ...args.map(textOf)).sql, columnsOfJson(json, alias))
    }
    const common = dbName ? undefined : scope.common(objName!.text)
    if (common) return add(common.sql, columnsOfSelect(common.columns, alias))
    const named = this.tableNamed(source.tblName)
    this.tables.push(named)
    return add(quoted(nameOf(named)), columnsOfTable(named.table, alias), named.origin !== 'excluded')
  }
}

function nameIn(expr: Ast.Expr): string | undefined {
  return expr.type === 'Id' ? expr.name : expr.type === 'QualifiedExpr' ? expr.column.text : undefined
}

/** Counted from 0. */
function ordinalOf(expr: Ast.Expr, columns: readonly Named[]): number | undefined {
  if (expr.type !== 'NumericLiteral' || !/^\d+$/.test(expr.value)) return undefined
  if (columns[Number(expr.value) - 1]) return Number(expr.value) - 1
  throw badSql(`there is no column ${expr.value}: the select has ${columns.length}`)
}

/** `true` is written as 1. */
function notAnOrdinal({ sql }: Term): string {
  return /^\(+[01]\)+$/.test(sql) ? `(${sql} + 0)` : sql
}

function isAlike(a: Term, b: Term): boolean {
  return a.kind === b.kind && a.spells === b.spells && a.schema === b.schema
}

function mergeColumns(first: Named[], second: Named[]): Named[] {
  if (first.length !== second.length)
    throw badSql(`rows of ${first.length} and of ${second.length} columns cannot be combined`)
  return first.map(({ name, term }, at) => {
    const other = second[at]!.term
    return { name, term: isAlike(term, other) ? term : oneOf(term.sql, [term, other]) }
  })
}
