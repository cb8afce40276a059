/** Which of a statement's conditions and orders the ledger can serve. SQLite still checks every row that it is given. */
import type { Order, SqlTable } from './table.js'

export type Comparison = '=' | '>' | '>=' | '<' | '<='

export interface Condition {
  column: number
  comparison: Comparison
  /** An `in`, whose values can be had all at once. */
  isList: boolean
}

export interface Plan {
  order: Order
  /** In the order of their values: equalities on the first columns, bounds on the next, and then the filters. */
  conditions: Condition[]
  equalities: number
  /** Equalities that no order serves. Rows that are read again and again are kept, and found by these. */
  filters: number
  isLookup: boolean
  /** Whether rows come in the order that the statement wants. */
  isSorted: boolean
  reverse: boolean
  rows: number
  cost: number
}

export interface Wish {
  conditions: Condition[]
  orderBy: { column: number; isDescending: boolean }[]
  hasLimit: boolean
}

/** No table's size is known, so these only rank one plan against another. */
const TABLE_ROWS = 100_000
const REQUEST_COST = 20

export function bestPlan(table: SqlTable, wish: Wish): Plan {
  const plans = table.orders.flatMap((order) => planFor(table, order, wish) ?? [])
  const costOf = ({ cost, isSorted }: Plan): number => (isSorted ? cost / (wish.hasLimit ? 4 : 1.1) : cost)
  return plans.reduce((best, plan) => (costOf(plan) < costOf(best) ? plan : best))
}

function planFor(table: SqlTable, order: Order, { conditions, orderBy }: Wish): Plan | undefined {
  const on = (column: number | undefined, ...comparisons: Comparison[]): Condition[] =>
    conditions.filter((one) => one.column === column && comparisons.includes(one.comparison)).slice(0, 1)
  const formOf = (column: number) => table.columns[column]!.form
  const isIndex = order.index !== undefined
  // An index leaves out a row that lacks one of its fields, and only a condition on that field would too.
  const isComplete = (column: number): boolean =>
    formOf(column) !== 'any' && (!table.columns[column]!.nullable || conditions.some((one) => one.column === column))
  if (isIndex && !order.columns.every(isComplete)) return undefined

  const equal: Condition[] = []
  for (const column of order.columns) {
    const [condition] = on(column, '=')
    if (!condition) break
    equal.push(condition)
  }
  const rest = order.columns.slice(equal.length)
  const bounds =
    rest.length === 0 || formOf(rest[0]!) === 'json' ? [] : [...on(rest[0], '>', '>='), ...on(rest[0], '<', '<=')]
  const isOne = rest.length === 0 && order.isUnique
  const isLookup = isOne && !isIndex
  const isFilter = (one: Condition): boolean => one.comparison === '=' && !one.isList && !equal.includes(one)
  const filters = isOne ? [] : conditions.filter(isFilter)

  const open = orderBy.filter(({ column }) => !equal.some((one) => one.column === column))
  const following =
    isIndex && !order.isUnique ? [...rest, ...table.orders.findLast(({ index }) => !index)!.columns] : rest
  const isInOrder = ({ column, isDescending }: Wish['orderBy'][number], at: number): boolean =>
    column === following[at] && isDescending === open[0]!.isDescending && !['any', 'json'].includes(formOf(column))
  const isOneRange = !equal.some(({ isList, column }) => isList || ['any', 'json'].includes(formOf(column)))
  const isSorted = orderBy.length > 0 && isOneRange && open.every(isInOrder)

  const read = isOne
    ? 1
    : Math.max(2, TABLE_ROWS / (equal.length > 0 ? 10 ** (equal.length + 1) : 1) / 5 ** bounds.length)
  // Only an overseer may scan a table of owners other than by the first part of its key.
  const isOwned = table.declared.read !== 'owner' || (!isIndex && equal.length > 0)
  return {
    order,
    conditions: [...equal, ...bounds, ...filters],
    equalities: equal.length,
    filters: filters.length,
    isLookup,
    isSorted,
    reverse: isSorted && open[0]?.isDescending === true,
    rows: Math.ceil(filters.length > 0 ? read / 20 : read),
    cost:
      (isLookup ? 2 : REQUEST_COST + read * (isIndex ? 2 : 1) * (filters.length > 0 ? 0.9 : 1)) * (isOwned ? 1 : 1000),
  }
}

/** For `explain`. */
export function describe({ ref, columns }: SqlTable, plan: Plan): string {
  const { order, conditions, filters, isLookup, isSorted, reverse } = plan
  const pushed = conditions.slice(0, conditions.length - filters)
  const where = pushed.map(
    ({ column, comparison, isList }) => `${columns[column]!.name} ${isList ? 'in' : comparison} ?`,
  )
  return [
    isLookup ? 'look up' : pushed.length > 0 ? 'read a range of' : 'read all of',
    `${ref.contract}.${ref.table}`,
    ...(order.index === undefined ? [] : [`by the index ${order.index}`]),
    ...(pushed.length > 0 ? [`where ${where.join(' and ')}`] : []),
    ...(isSorted && !isLookup ? [reverse ? 'in reverse order' : 'in order'] : []),
  ].join(' ')
}
