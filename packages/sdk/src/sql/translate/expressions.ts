/** Writes a parsed expression out again, with exact functions wherever SQLite's own operators could round. */
import { hex } from '@scure/base'
import type * as Ast from 'sqlite3-parser'
import type { Value } from '../engine/sqlite.js'
import { badSql, overLimit, unsupported } from '../errors.js'
import { SQL_LIMITS } from '../limits.js'
import { Fraction, parseNumber } from '../numbers.js'
import { spelling, type Parameter } from '../parameters.js'
import { kindOfResult, translateCall } from './calls.js'
import { extract, stepsOf } from './json.js'
import { quoted, same, type Named, type Scope } from './scope.js'
import {
  boolean,
  call,
  isNumber,
  isWhole,
  oneOf,
  operand,
  rowOf,
  textOf,
  truthOf,
  type Ordering,
  type Term,
} from './terms.js'

export interface Selected {
  sql: string
  /** In `sql` they are named `c0`, `c1`… */
  columns: Named[]
}

const COMPARISONS: Partial<Record<Ast.Operator, string>> = {
  Equals: '=',
  NotEquals: '<>',
  Less: '<',
  LessEquals: '<=',
  Greater: '>',
  GreaterEquals: '>=',
  Is: 'is',
  IsNot: 'is not',
}
const ARITHMETIC: Partial<Record<Ast.Operator, string>> = {
  Add: 'add',
  Subtract: 'subtract',
  Multiply: 'multiply',
  Modulus: 'mod',
}
const EXCLUSIONS = { NoOthers: 'no others', CurrentRow: 'current row', Group: 'group', Ties: 'ties' }
const CLOCKS = {
  CurrentDateLiteral: 'current_date',
  CurrentTimeLiteral: 'current_time',
  CurrentTimestampLiteral: 'current_timestamp',
}

export function directionOf({ order, nulls }: Ast.SortedColumn): string {
  return `${order === 'Desc' ? ' desc' : ''}${nulls ? ` nulls ${nulls}` : ''}`
}

export abstract class Expressions {
  /** Literals that SQLite would not read exactly. They are bound after the parameters. */
  readonly constants: Value[] = []
  readonly #constantsByText = new Map<string, number>()
  #depth = 0

  constructor(
    protected readonly text: string,
    private readonly slots: ReadonlyMap<Ast.VariableExpr, number>,
    private readonly parameters: readonly Pick<Parameter, 'kind' | 'spells'>[],
    readonly ordering: Ordering,
  ) {}

  abstract select(select: Ast.Select, outer: Scope): Selected

  protected nested<T extends { sql: string }>(translate: () => T): T {
    if (++this.#depth > SQL_LIMITS.depth) throw overLimit(`a statement may nest ${SQL_LIMITS.depth} deep`)
    const translated = translate()
    if (translated.sql.length > 16 * SQL_LIMITS.textLength) throw overLimit('the statement is too complex')
    this.#depth--
    return translated
  }

  term(expr: Ast.Expr, scope: Scope): Term {
    return this.nested(() => this.#term(expr, scope))
  }

  condition(expr: Ast.Expr, scope: Scope): string {
    return truthOf(this.term(expr, scope))
  }

  #term(expr: Ast.Expr, scope: Scope): Term {
    const term = (inner: Ast.Expr): Term => this.term(inner, scope)
    const not = 'not' in expr && expr.not ? 'not ' : ''
    switch (expr.type) {
      case 'Id':
      case 'NameExpr': {
        const name = expr.type === 'Id' ? expr.name : expr.name.text
        const isBoolean = (same(name, 'true') || same(name, 'false')) && !scope.find(name)
        return isBoolean ? boolean(same(name, 'true') ? '1' : '0') : scope.require(name)
      }
      case 'QualifiedExpr':
        return scope.require(expr.column.text, expr.table.text, expr.schema?.text)
      case 'VariableExpr': {
        const slot = this.slots.get(expr)!
        return { ...this.parameters[slot]!, sql: `?${slot + 1}` }
      }
      case 'NumericLiteral':
        return this.#number(expr.value)
      case 'StringLiteral':
        return { sql: `'${expr.value.replaceAll("'", "''")}'`, kind: 'text', spells: spelling(expr.value) }
      case 'BlobLiteral':
        return { sql: `x'${hex.encode(expr.bytes)}'`, kind: 'bytes' }
      case 'NullLiteral':
        return { sql: 'null', kind: 'null' }
      case 'CurrentDateLiteral':
      case 'CurrentTimeLiteral':
      case 'CurrentTimestampLiteral':
        return { sql: CLOCKS[expr.type], kind: 'text' }
      case 'ParenthesizedExpr':
        return rowOf(expr.exprs.map(term))
      case 'UnaryExpr':
        return this.#unary(expr, scope)
      case 'BinaryExpr':
        return this.#binary(expr, scope)
      case 'BetweenExpr': {
        const value = term(expr.lhs)
        const [above, below] = [
          this.ordering.compare(value, '>=', term(expr.start)),
          this.ordering.compare(value, '<=', term(expr.end)),
        ]
        return boolean(`${not}(${above.sql} and ${below.sql})`)
      }
      case 'InListExpr': {
        const [value, ...items] = this.ordering.align([expr.lhs, ...(expr.rhs ?? [])].map(term), false)
        return boolean(`${value!.sql} ${not}in (${items.map(({ sql }) => sql)})`)
      }
      case 'InSelectExpr': {
        const { sql, columns } = this.select(expr.rhs, scope)
        const given = rowOf(columns.map(({ term }, at) => ({ ...term, sql: `c${at}` })))
        const [value, item] = this.ordering.align([term(expr.lhs), given], false)
        const list =
          item!.sql === given.sql ? sql : `select ${(item!.parts ?? [item!]).map(({ sql }) => sql)} from (${sql})`
        return boolean(`${value!.sql} ${not}in (${list})`)
      }
      case 'ExistsExpr':
        return boolean(`exists (${this.select(expr.select, scope).sql})`)
      case 'SubqueryExpr': {
        const { sql, columns } = this.select(expr.select, scope)
        return { ...columns[0]!.term, sql: `(${sql})`, nested: undefined, parts: undefined }
      }
      case 'IsNullExpr':
      case 'NotNullExpr':
        return boolean(`${term(expr.expr).sql} is ${expr.type === 'IsNullExpr' ? '' : 'not '}null`)
      case 'LikeExpr': {
        if (expr.op !== 'Like' && expr.op !== 'Glob') throw unsupported(expr.op.toLowerCase(), 'use like or glob')
        const [value, pattern, escape] = [expr.lhs, expr.rhs, expr.escape].map((part) => part && textOf(term(part)).sql)
        return boolean(`${value} ${not}${expr.op} ${pattern}${escape ? ` escape ${escape}` : ''}`)
      }
      case 'CollateExpr':
        return collated(term(expr.expr), expr.collation)
      case 'CaseExpr':
        return this.#case(expr, scope)
      case 'CastExpr':
        return this.#cast(term(expr.expr), expr.typeName, scope)
      case 'FunctionCallExpr':
      case 'FunctionCallStarExpr':
        return this.#call(expr, scope)
      default:
        throw unsupported(this.sourceOf(expr))
    }
  }

  protected sourceOf({ span }: Ast.Expr): string {
    return this.text.slice(span.offset, span.offset + span.length).trim()
  }

  #number(text: string): Term {
    const isWritten = /^-?(\d+|0x[\da-f]+)$/i.test(text)
    const value = parseNumber(/^0x/i.test(text) ? `${BigInt(text)}` : text)!
    const whole = typeof value === 'number' ? 'integer' : 'bigint'
    const kind = isWritten ? whole : value instanceof Fraction ? 'fraction' : 'number'
    if (Number.isInteger(value) && Math.abs(value as number) < 1e15) return { sql: `(${value as number}.0)`, kind }
    if (!this.#constantsByText.has(text)) this.#constantsByText.set(text, this.constants.push(value))
    return { sql: `?${this.parameters.length + this.#constantsByText.get(text)!}`, kind }
  }

  #unary({ op, expr }: Ast.UnaryExpr, scope: Scope): Term {
    if (op === 'BitwiseNot') throw unsupported('arithmetic on bits')
    if (op === 'Not') return boolean(`not ${this.condition(expr, scope)}`)
    if (op === 'Negative' && expr.type === 'NumericLiteral' && !/^0x/i.test(expr.value))
      return this.#number(`-${expr.value}`)
    const term = this.term(expr, scope)
    if (op === 'Positive') return { ...term, sql: `(+${term.sql})` }
    return call('exact_subtract', kindOfResult([operand(term)]), this.#number('0'), operand(term))
  }

  #binary({ left, op, right }: Ast.BinaryExpr, scope: Scope): Term {
    const [a, b] = [this.term(left, scope), this.term(right, scope)]
    if (op === 'And' || op === 'Or') return boolean(`${truthOf(a)} ${op} ${truthOf(b)}`)
    const comparison = COMPARISONS[op]
    const isTruthTest = (op === 'Is' || op === 'IsNot') && right.type === 'Id' && /^\([01]\)$/.test(b.sql)
    if (comparison) return this.ordering.compare(isTruthTest ? boolean(truthOf(a)) : a, comparison, b)
    if (op === 'Concat') return { sql: `(${textOf(a).sql} || ${textOf(b).sql})`, kind: 'text' }
    if (op === 'ArrowRight' || op === 'ArrowRightShift') return extract(a, b, pathOf(right), op === 'ArrowRightShift')
    const operands = [operand(a), operand(b)]
    const kind = kindOfResult(operands)
    const name = op === 'Divide' ? (isWhole(kind) ? 'div' : 'divide') : ARITHMETIC[op]
    if (!name) throw unsupported('arithmetic on bits')
    return call(`exact_${name}`, kind, ...operands)
  }

  #case({ base, whenThenPairs, elseExpr }: Ast.CaseExpr, scope: Scope): Term {
    const subject = base && this.term(base, scope)
    const results = [...whenThenPairs.map(({ then }) => then), ...(elseExpr ? [elseExpr] : [])].map((one) =>
      this.term(one, scope),
    )
    const branches = whenThenPairs.map(({ when }, at) => {
      const test = subject
        ? this.ordering.compare(subject, '=', this.term(when, scope)).sql
        : this.condition(when, scope)
      return `when ${test} then ${results[at]!.sql}`
    })
    return oneOf(`(case ${branches.join(' ')}${elseExpr ? ` else ${results.at(-1)!.sql}` : ''} end)`, results)
  }

  #cast(term: Term, type: Ast.Type | undefined, scope: Scope): Term {
    const name = type?.name.toLowerCase() ?? ''
    const value = operand(term)
    if (name.includes('int')) {
      const whole = call('exact_trunc', 'whole', value)
      return name === 'bigint' ? call('exact_money', 'bigint', whole) : whole
    }
    if (/^(numeric|decimal)$/.test(name)) {
      const money = call('exact_money', 'fraction', value)
      if (!type?.size) return money
      return call(
        'exact_round',
        'fraction',
        money,
        'size2' in type.size ? this.term(type.size.size2, scope) : this.#number('0'),
      )
    }
    if (/real|floa|doub/.test(name)) return call('exact_real', 'fraction', value)
    if (/char|text|clob/.test(name)) return { sql: `cast(${textOf(term).sql} as text)`, kind: 'text' }
    if (name === 'blob') return { sql: `cast(${textOf(term).sql} as blob)`, kind: 'bytes' }
    if (/^bool/.test(name)) return boolean(truthOf(term))
    throw unsupported(`a cast as ${name}`, 'use integer, bigint, numeric, real, text, blob or boolean')
  }

  #call(expr: Ast.FunctionCallExpr | Ast.FunctionCallStarExpr, scope: Scope): Term {
    const name = expr.name.name.toLowerCase()
    const plain = expr.type === 'FunctionCallExpr' ? expr : undefined
    const args = (plain?.args ?? []).map((arg) => this.term(arg, scope))
    if (name === 'json_extract') {
      if (args.length !== 2) throw unsupported('json_extract with other than one path')
      return extract(args[0]!, args[1]!, pathOf(plain!.args![1]!), true)
    }
    if (plain?.orderBy?.type === 'WithinGroupFunctionCallOrder') throw unsupported('within group')
    const order = plain?.orderBy ? ` ${this.#orderBy(plain.orderBy.columns, scope)}` : ''
    const { filterClause, overClause: over } = expr.filterOver ?? {}
    const filter = filterClause ? ` filter (where ${this.condition(filterClause, scope)})` : ''
    const window = over && (over.type === 'NameOver' ? quoted(over.name.text) : this.window(over.window, scope))
    const write = (called: string, terms: readonly Term[]): string => {
      const list = `${plain?.distinctness === 'Distinct' ? 'distinct ' : ''}${terms.map(({ sql }) => sql)}`
      return `${called}(${plain ? list : '*'}${order})${filter}${window ? ` over ${window}` : ''}`
    }
    return translateCall({ name, args, write, ordering: this.ordering })
  }

  #orderBy(columns: readonly Ast.SortedColumn[], scope: Scope): string {
    return `order by ${columns.map((column) => this.ordering.sorted(this.term(column.expr, scope)).sql + directionOf(column))}`
  }

  protected window({ base, partitionBy, orderBy, frameClause: frame }: Ast.Window, scope: Scope): string {
    const clauses = [
      base && quoted(base.text),
      partitionBy && `partition by ${partitionBy.map((expr) => this.term(expr, scope).sql)}`,
      orderBy && this.#orderBy(orderBy, scope),
    ]
    if (!frame) return `(${clauses.filter(Boolean).join(' ')})`
    const boundOf = (bound: Ast.FrameBound | undefined): string => {
      if (!bound || bound.type === 'CurrentRowFrameBound') return 'current row'
      const way = bound.type.includes('Preceding') ? 'preceding' : 'following'
      if (!('expr' in bound)) return `unbounded ${way}`
      const offset = this.term(bound.expr, scope)
      // SQLite adds the offset itself, in floats.
      const sorted = frame.mode === 'Range' ? [offset, orderBy ? this.term(orderBy[0]!.expr, scope) : undefined] : []
      if (sorted.some((term) => term?.kind !== 'integer') || !isNumber(offset.kind))
        throw badSql('a frame with an offset needs a whole number, and a range also its own order by a t.int column')
      return `${offset.sql} ${way}`
    }
    const exclusion = frame.exclude ? ` exclude ${EXCLUSIONS[frame.exclude]}` : ''
    clauses.push(`${frame.mode} between ${boundOf(frame.start)} and ${boundOf(frame.end)}${exclusion}`)
    return `(${clauses.filter(Boolean).join(' ')})`
  }
}

export function collated(term: Term, collation: string): Term {
  return { sql: `(${term.sql} collate ${quoted(collation.replace(/^["']|["']$/g, ''))})`, kind: term.kind }
}

function pathOf(expr: Ast.Expr): string[] | undefined {
  return expr.type === 'StringLiteral' || expr.type === 'NumericLiteral' ? stepsOf(expr.value) : undefined
}
