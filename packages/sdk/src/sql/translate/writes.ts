/** The selects that an `insert`, `update` or `delete` comes to. SQLite itself never writes. */
import type * as Ast from 'sqlite3-parser'
import type { Origin } from '../engine/virtual-tables.js'
import { badSql } from '../errors.js'
import type { Write } from '../parse.js'
import { HANDLE } from './sources.js'

const span = { offset: 0, length: 0, line: 1, col: 0 }

const nameOf = (text: string): Ast.Name => ({ type: 'Name', text, span })
const resultOf = (expr: Ast.Expr): Ast.ResultColumn => ({ type: 'ExprResultColumn', expr, alias: undefined, span })

function tableOf({ tblName }: Write, origin: Origin): Ast.SelectTable {
  const name = origin === 'excluded' ? nameOf(origin) : tblName.alias
  const alias: Ast.As | undefined = name && { type: 'AsAs', name, span }
  return {
    type: 'TableSelectTable',
    tblName: { ...tblName, origin } as Ast.QualifiedName,
    alias,
    indexed: undefined,
    span,
  }
}

function joined(table: Ast.SelectTable): Ast.JoinedSelectTable {
  return {
    type: 'JoinedSelectTable',
    operator: { type: 'CommaJoinOperator', span },
    table,
    constraint: undefined,
    span,
  }
}

function selectOf(
  write: Write,
  origin: Origin,
  columns: readonly Ast.ResultColumn[],
  whereClause?: Ast.Expr,
  joins: readonly Ast.JoinedSelectTable[] = [],
): Ast.Select {
  const from: Ast.FromClause = { type: 'FromClause', select: tableOf(write, origin), joins, span }
  const absent = { distinctness: undefined, groupBy: undefined, having: undefined, windowClause: undefined }
  const select: Ast.SelectFrom = { type: 'SelectFrom', columns, from, whereClause, ...absent, span }
  return { type: 'Select', with: write.with, select, compounds: undefined, orderBy: undefined, limit: undefined, span }
}

export function assignmentsOf(sets: readonly Ast.SetAssignment[]): { name: string; expr: Ast.Expr }[] {
  return sets.flatMap(({ colNames, expr }) => {
    const values = colNames.length === 1 ? [expr] : expr.type === 'ParenthesizedExpr' ? expr.exprs : []
    if (values.length !== colNames.length) throw badSql(`${colNames.length} columns are set, and need as many values`)
    return colNames.map(({ text }, at) => ({ name: text, expr: values[at]! }))
  })
}

/** For each row that it changes: its handle, and then what is assigned. */
export function changesOf(write: Ast.UpdateStmt | Ast.DeleteStmt): Ast.Select {
  const { dbName, objName, alias } = write.tblName
  const handle: Ast.Expr = {
    type: 'QualifiedExpr',
    schema: alias ? undefined : dbName,
    table: alias ?? objName,
    column: nameOf(HANDLE),
    span,
  }
  const { sets = [], from } = write.type === 'UpdateStmt' ? write : {}
  const joins = from?.select ? [joined(from.select), ...(from.joins ?? [])] : []
  const columns = [handle, ...assignmentsOf(sets).map(({ expr }) => expr)].map(resultOf)
  return { ...selectOf(write, 'ledger', columns, write.whereClause, joins), orderBy: write.orderBy, limit: write.limit }
}

export function insertedBy(insert: Ast.InsertStmt, select: Ast.Select): Ast.Select {
  if (!insert.with) return select
  return { ...select, with: { ...insert.with, ctes: [...insert.with.ctes, ...(select.with?.ctes ?? [])] } }
}

/** What `on conflict do update` assigns, given the row that is there and the one that was to be inserted. */
export function upsertOf(insert: Ast.InsertStmt, { sets, whereClause }: Ast.SetUpsertDo): Ast.Select {
  const columns = assignmentsOf(sets).map(({ expr }) => resultOf(expr))
  return selectOf(insert, 'current', columns, whereClause, [joined(tableOf(insert, 'excluded'))])
}

export function returnedBy(write: Write): Ast.Select {
  return selectOf(write, 'current', write.returning!)
}
