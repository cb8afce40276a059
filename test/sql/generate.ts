/** Random tables and queries, in the SQL that SQLite and PostgreSQL share. */
import { contract, t, table } from 'psephos/contract'
import type { Random } from '../simulator/world/random.js'

const EDGES = [0n, 1n, 7n, 2n ** 31n, 2n ** 53n, 2n ** 63n, 2n ** 64n, 10n ** 30n]
const WORDS = ['', ' ', '!', 'a', 'a b', 'ab', 'B', "o'k", 'é', '～', '😀']
const TYPES = { int: [t.int(), 'int'], big: [t.bigint(), 'numeric'], text: [t.string(), 'text'] }
const FIELDS = { n: 'int', amount: 'big', word: 'text' }

/** By table, the types of its key's parts. */
export const KEYS = { a: ['int'], b: ['big'], c: ['text', 'int'], d: ['int', 'big', 'text'] }

const keyColumnsOf = (name) =>
  Object.fromEntries(KEYS[name].map((type, at, { length }) => [length > 1 ? `key_${at + 1}` : 'key', type]))
export const columnsOf = (name) => ({ ...keyColumnsOf(name), ...FIELDS })

export const sample = contract({
  name: 'sample',
  state: Object.fromEntries(
    Object.entries(KEYS).map(([name, parts]) => {
      const key = parts.length > 1 ? t.tuple(...parts.map((type) => TYPES[type][0])) : TYPES[parts[0]][0]
      const row = t.object({ n: t.optional(t.int()), amount: t.bigint(), word: t.string() })
      return [name, table(row, { key, open: true, indexes: { n: 'n', amount: 'amount', both: ['word', 'n'] } })]
    }),
  ),
})

export const POSTGRES_TABLES = Object.keys(KEYS).map((name) => {
  const columns = Object.entries(columnsOf(name)).map(([column, type]) => `${column} ${TYPES[type][1]}`)
  return `create table sample.${name} (${columns}, primary key (${Object.keys(keyColumnsOf(name))}))`
})

export class Generator {
  /** Without them, a statement keeps SQLite's own comparisons. */
  readonly #hasLargeDebts: boolean

  constructor(private readonly random: Random) {
    this.#hasLargeDebts = random.chance(0.5)
  }

  literal(type) {
    const { random } = this
    if (type === 'text') return `'${random.pick(WORDS).replaceAll("'", "''")}'`
    if (type === 'int') return `(${random.between(-6, 12)})`
    const edge = random.pick(EDGES)
    const sign = random.chance(0.4) && (this.#hasLargeDebts || edge < 2n ** 63n) ? -1n : 1n
    return `(${sign * edge + BigInt(random.between(-2, 2))})`
  }

  insert(name) {
    const columns = Object.entries(columnsOf(name))
    const row = () =>
      columns.map(([column, type]) => (column === 'n' && this.random.chance(0.2) ? 'null' : this.literal(type)))
    const rows = Array.from({ length: this.random.pick([1, 10, 40, 200]) }, () => `(${row()})`)
    return `insert into sample.${name} (${columns.map(([column]) => column)}) values ${rows} on conflict do nothing`
  }

  /** A column is written `{x.n}`, so that `render` can keep conditions on it from being pushed down. */
  #column(alias, name, type = undefined) {
    const fitting = Object.entries(columnsOf(name)).filter(
      ([, other]) => !type || (other === 'text') === (type === 'text'),
    )
    const [column, found] = this.random.pick(fitting)
    return [`{${alias}.${column}}`, found]
  }

  #number(alias, name, depth = 2) {
    const { random } = this
    const inner = () => this.#number(alias, name, depth - 1)
    if (depth === 0 || random.chance(0.3))
      return random.chance(0.75) ? this.#column(alias, name, 'big')[0] : this.literal('big')
    const big = () => `cast(${inner()} as numeric)`
    return random.pick([
      () => `(${big()} ${random.pick(['+', '-', '*'])} ${inner()})`,
      () => `${random.pick(['div', 'mod'])}(${big()}, ${random.pick([3, -7, 1000])})`,
      () => `(${big()} * ${random.pick(['0.5', '1.25', '-0.001'])})`,
      () => `${random.pick(['abs', 'floor', 'ceil', 'round', '-'])}(${big()})`,
      () => `coalesce(${inner()}, ${inner()})`,
      () => `case when ${this.#condition(alias, name, 0)} then ${inner()} else ${inner()} end`,
    ])()
  }

  #condition(alias, name, depth = 2) {
    const { random } = this
    const inner = () => this.#condition(alias, name, depth - 1)
    if (depth > 0 && random.chance(0.6))
      return random.chance(0.8) ? `${inner()} and ${inner()}` : `(${inner()} or not ${inner()})`
    const [column, type] = this.#column(alias, name)
    const value = () =>
      type !== 'text' && random.chance(0.15) ? random.pick(['2.5', '-0.5', this.literal('big')]) : this.literal(type)
    const operator = () => random.pick(['=', '=', '<', '<=', '>', '>=', '<>'])
    return `(${random.pick([
      () => `${column} ${operator()} ${value()}`,
      () => `${value()} ${operator()} ${column}`,
      () => `${column} between ${value()} and ${value()}`,
      () => `${column} ${random.pick(['in', 'in', 'not in'])} (${[value(), value(), value()]})`,
      () =>
        depth > 0
          ? `${this.#number(alias, name, 1)} ${operator()} ${this.#number(alias, name, 1)}`
          : `${column} is not null`,
    ])()})`
  }

  /** It ends with the key, so that the order is the same everywhere. */
  #order(alias, name) {
    const { random } = this
    const way = random.pick(['asc nulls first', 'desc nulls last'])
    const first = random.pick([
      () => [],
      () => [this.#column(alias, name)[0]],
      () => [`${this.#number(alias, name)} + 0 * {${alias}.amount}`],
    ])()
    return [...first, ...Object.keys(keyColumnsOf(name)).map((column) => `{${alias}.${column}}`)].map(
      (term) => `${term} ${way}`,
    )
  }

  query() {
    const { random } = this
    const [x, y] = [random.pick(Object.keys(KEYS)), random.pick(Object.keys(KEYS))]
    const from = `from sample.${x} x`
    const where = random.chance(0.85) ? `where ${this.#condition('x', x)}` : 'where true'
    const number = () => `cast(${this.#number('x', x)} as numeric)`
    const all = Object.keys(columnsOf(x)).map((column) => `x.${column}`)
    const [own, type] = this.#column('x', x)
    const [other] = this.#column('y', y, type)
    const limit = random.chance(0.6) ? `limit ${random.between(1, 30)} offset ${random.pick([0, 0, 3])}` : ''
    const frame = random.pick(['', 'rows between 2 preceding and 1 following'])
    return random.pick([
      () => `select ${all}, ${this.#number('x', x)} ${from} ${where} order by ${this.#order('x', x)} ${limit}`,
      () => `select ${all} ${from} ${where} order by ${this.#order('x', x)} ${limit}`,
      () =>
        `select ${own}, count(*), sum(${number()}), min(${number()}), max(x.amount), round(avg(x.amount * 1.000000000000), 4) ${from} ${where} group by 1 order by 3 nulls first, 1 nulls first`,
      () =>
        `select count(*), count(y.word), sum(x.amount - y.amount) ${from} ${random.pick(['join', 'left join', 'full join'])} sample.${y} y on ${other} = ${own} ${where}`,
      () =>
        `select ${all} ${from} ${where} and ${own} in (select ${other} from sample.${y} y where ${this.#condition('y', y)}) order by ${this.#order('x', x)}`,
      () =>
        `select ${all}, (select max(y.amount) from sample.${y} y where ${other} ${random.pick(['=', '<'])} ${own}) ${from} ${where} order by ${this.#order('x', x)} limit 10`,
      () =>
        `select sum(${number()}) over w, min(x.amount) over w, rank() over (order by x.amount) ${from} ${where} window w as (partition by x.word order by ${this.#order('x', x)} ${frame}) order by ${this.#order('x', x)}`,
      () =>
        `select ${number()} v ${from} ${where} ${random.pick(['union', 'except', 'intersect'])} select y.amount from sample.${y} y order by v nulls first`,
    ])()
  }

  write() {
    const name = this.random.pick(Object.keys(KEYS))
    const where = `where ${this.#condition('x', name)}`
    return this.random.pick([
      () => this.insert(name),
      () => `delete from sample.${name} as x ${where} and x.n < 0`,
      () => `update sample.${name} as x set amount = x.amount * 2 - coalesce(x.n, 1), n = x.n + 1 ${where}`,
    ])()
  }
}

/** SQLite uses no index for a column that has a + in front. */
export function render(statement, isPushedDown = true) {
  return statement.replace(/\{(.*?)\}/g, isPushedDown ? '$1' : '(+$1)')
}
