import { Recent } from '@psephos/core'
import {
  parse,
  traverse,
  type AstNode,
  type DeleteStmt,
  type Expr,
  type InsertStmt,
  type Limit,
  type SelectStmt,
  type UpdateStmt,
  type VariableExpr,
} from 'sqlite3-parser'
import { invalidArgument } from '../error.js'
import { badSql, overLimit } from './errors.js'
import { SQL_LIMITS } from './limits.js'
import { joinName, withoutShards } from './shard-names.js'

export type Write = InsertStmt | UpdateStmt | DeleteStmt

export interface Parsed {
  text: string
  statement: SelectStmt | Write
  isExplained: boolean
  /** As the statement spells them, each with its shard if it names one. */
  contracts: string[]
  slots: Map<VariableExpr, number>
  /** By slot. A numbered parameter has none. */
  names: (string | undefined)[]
  limits: Limit[]
}

const parsed = new Recent<string, Parsed>(SQL_LIMITS.textLength / 4, (text) => 200 + text.length)

export function parseStatement(text: unknown): Parsed {
  if (typeof text !== 'string' || text.includes('\0')) throw invalidArgument('text', 'expected a statement of SQL')
  if (text.length > SQL_LIMITS.textLength) throw overLimit(`a statement may have ${SQL_LIMITS.textLength} characters`)
  let known = parsed.get(text)
  if (!known) parsed.set(text, (known = parseAnew(text.replace(/^\uFEFF/, ' '))))
  return known
}

function parseAnew(text: string): Parsed {
  const plain = withoutShards(text)
  const result = parse(plain.text)
  if (result.status === 'error') {
    const { message, span, hints } = result.errors[0]!
    const hint = hints?.[0] ? ` (${hints[0].message})` : ''
    const dashed = /\b(from|join|update|into)\s+\w+-[\w-]+\./i.test(text)
      ? '; a name with a dash goes in double quotes'
      : ''
    throw badSql(`line ${span.line}, column ${span.col + 1}: ${message.slice(0, 200)}${hint}${dashed}`)
  }
  const [first, second] = result.root.cmds
  if (!first || second) throw badSql('expected exactly one statement')
  const statement = first.type === 'ExplainStmt' ? first.stmt : first
  if (
    statement.type !== 'SelectStmt' &&
    statement.type !== 'InsertStmt' &&
    statement.type !== 'UpdateStmt' &&
    statement.type !== 'DeleteStmt'
  )
    throw badSql('a statement is a select, insert, update or delete: tables are declared by contracts')
  const [contracts, variables, limits] = [new Set<string>(), [] as VariableExpr[], [] as Limit[]]
  let depth = 0
  const enter = (node: AstNode): void => {
    if (++depth > 4 * SQL_LIMITS.depth) throw overLimit(`a statement may nest ${SQL_LIMITS.depth} deep`)
    const qualifier = node.type === 'QualifiedName' ? node.dbName : node.type === 'QualifiedExpr' && node.schema
    const contract = qualifier ? plain.contracts.get(qualifier.span.offset) : undefined
    if (qualifier && contract !== undefined) Object.assign(qualifier, { text: joinName(qualifier.text, contract) })
    if (node.type === 'QualifiedName' && node.dbName) contracts.add(node.dbName.text)
    if (node.type === 'VariableExpr') variables.push(node)
    if (node.type === 'Limit') limits.push(node)
  }
  traverse(statement, { enter, leave: () => void depth-- })
  return { text, statement, isExplained: first !== statement, contracts: [...contracts], limits, ...slotsOf(variables) }
}

function slotsOf(variables: VariableExpr[]): Pick<Parsed, 'slots' | 'names'> {
  const slots = new Map<VariableExpr, number>()
  const named = new Map<string, number>()
  let count = 0
  for (const variable of variables.sort((a, b) => a.span.offset - b.span.offset)) {
    const name = variable.name.slice(1)
    const isNamed = /\D/.test(name)
    if (isNamed && !named.has(name)) named.set(name, named.size)
    const slot = isNamed ? named.get(name)! : name === '' ? count : Number(name) - 1
    if (slot < 0) throw badSql('parameters are numbered from 1')
    if (slot >= SQL_LIMITS.parameters) throw overLimit(`a statement may have ${SQL_LIMITS.parameters} parameters`)
    if (!isNamed) count = Math.max(count, slot + 1)
    slots.set(variable, slot)
  }
  if (count > 0 && named.size > 0) throw badSql('parameters are either all named, or none')
  return { slots, names: named.size > 0 ? [...named.keys()] : Array<undefined>(count).fill(undefined) }
}

/** The fewest rows that a `limit` in it asks for, with its offset. */
export function smallestLimit({ limits, slots }: Parsed, parameters: readonly { value: unknown }[]): number {
  const numberOf = (expr: Expr | undefined): number =>
    Number(
      !expr
        ? 0
        : expr.type === 'NumericLiteral'
          ? expr.value
          : expr.type === 'VariableExpr' && parameters[slots.get(expr)!]!.value,
    )
  const counts = limits.map(({ expr, offset }) => numberOf(expr) + numberOf(offset))
  return Math.min(...counts.filter((count) => Number.isInteger(count) && count > 0))
}
