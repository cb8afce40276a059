/** TPC-C's five transactions in SQL, on a tenth of its customers and items, and with no time to think. */
import assert from 'node:assert/strict'
import { randomUUID } from 'node:crypto'
import { CUSTOMERS, DISTRICTS, ITEMS, NAMES } from '../contracts/tpcc.js'
import { inLanes, inSpans, type Step } from '../harness/load.js'
import type { Database, Isolation, Sql } from './databases.js'
import { below, several, weighted } from './random.js'
import { anyCustomer, chance, skewed } from './tpcc.js'

/** As the contract `wholesale` declares them. */
export const POSTGRES_SCHEMA = `
  create schema wholesale; set local search_path = wholesale;
  create table warehouse (key int primary key, ytd bigint);
  create table district (key_1 int, key_2 int, ytd bigint, next_order int, primary key (key_1, key_2));
  create table customer (key_1 int, key_2 int, key_3 int, w int, d int, name int, balance bigint, paid bigint, primary key (key_1, key_2, key_3));
  create table history (key text primary key, w int, d int, amount bigint);
  create table item (key int primary key, price bigint);
  create table stock (key_1 int, key_2 int, quantity int, primary key (key_1, key_2));
  create table orders (key_1 int, key_2 int, key_3 int, w int, d int, customer int, lines int, carrier int, primary key (key_1, key_2, key_3));
  create table new_order (key_1 int, key_2 int, key_3 int, customer int, primary key (key_1, key_2, key_3));
  create table order_line (key_1 int, key_2 int, key_3 int, key_4 int, item int, amount bigint, delivered boolean, primary key (key_1, key_2, key_3, key_4));
  create index on customer (w, d, name);
  create index on orders (w, d, customer, key_1, key_2, key_3)`

const DISTRICT = 'key_1 = $1 and key_2 = $2'
const ONE = `${DISTRICT} and key_3 = $3`
const OF_DISTRICT = 'key_1 = d.key_1 and key_2 = d.key_2'

/** By their numbers in the specification. Each selects the rows that break it. */
const CONDITIONS = {
  1: 'from wholesale.warehouse w where ytd <> (select sum(ytd) from wholesale.district where key_1 = w.key)',
  2: `from wholesale.district d where next_order - 1 <> (select coalesce(max(key_3), -1) from wholesale.orders where ${OF_DISTRICT})
      or next_order - 1 <> (select max(key_3) from wholesale.new_order where ${OF_DISTRICT})`,
  3: 'from wholesale.new_order group by key_1, key_2 having max(key_3) - min(key_3) + 1 <> count(*)',
  4: `from wholesale.district d where (select coalesce(sum(lines), 0) from wholesale.orders where ${OF_DISTRICT})
      <> (select count(*) from wholesale.order_line where ${OF_DISTRICT})`,
  5: `from wholesale.orders o left join wholesale.new_order n using (key_1, key_2, key_3)
      where (o.carrier is null) <> (n.customer is not null)`,
  7: 'from wholesale.order_line l join wholesale.orders o using (key_1, key_2, key_3) where l.delivered <> (o.carrier is not null)',
  9: 'from wholesale.district t where ytd <> (select coalesce(sum(amount), 0) from wholesale.history h where h.w = t.key_1 and h.d = t.key_2)',
  12: `from wholesale.customer c left join (
        select key_1, key_2, o.customer as key_3, sum(amount) as owed from wholesale.order_line join wholesale.orders o using (key_1, key_2, key_3)
        where delivered group by key_1, key_2, o.customer) t using (key_1, key_2, key_3)
      where balance + paid <> coalesce(owed, 0)`,
}

class NoSuchItem extends Error {}

type Body = (sql: Sql) => Promise<{ orders?: number; takings?: number } | void>

const marks = (count: number, from: number): string => Array.from({ length: count }, (_, at) => `$${from + at}`).join()

function insert(sql: Sql, into: string, rows: unknown[][]): Promise<unknown> {
  const values = rows.map(({ length }, at) => `(${marks(length, 1 + at * length)})`)
  return sql(`insert into wholesale.${into} values ${values.join()}`, ...rows.flat())
}

/** Most are named by last name, and are the middle one of their namesakes. */
function anyPerson(w: number, d: number): (sql: Sql) => Promise<number> {
  const [customer, name] = [anyCustomer(), chance(60) ? skewed(31, NAMES) : undefined]
  return async (sql) => {
    if (name === undefined) return customer
    const rows = await sql(
      'select key_3 from wholesale.customer where w = $1 and d = $2 and name = $3 order by key_3',
      w,
      d,
      name,
    )
    return rows[rows.length >> 1]!.key_3
  }
}

function newOrder(w: number, d: number): Body {
  const customer = anyCustomer()
  const items = [...new Set(several(5 + below(11), () => skewed(1023, ITEMS)))]
  if (chance(1)) items.push(ITEMS)
  const quantities = items.map(() => 1 + below(10))
  return async (sql) => {
    const found = await sql(`select key, price from wholesale.item where key in (${marks(items.length, 1)})`, ...items)
    if (found.length < items.length) throw new NoSuchItem()
    await sql(`select balance from wholesale.customer where ${ONE}`, w, d, customer)
    const [district] = await sql(
      `update wholesale.district set next_order = next_order + 1 where ${DISTRICT} returning next_order`,
      w,
      d,
    )
    const order = district!.next_order - 1
    const taken = `case key_2 ${items.map((_, at) => `when $${at + 2} then cast($${items.length + at + 2} as int)`).join(' ')} end`
    const left = `quantity - ${taken}`
    await sql(
      `update wholesale.stock set quantity = ${left} + case when ${left} < 10 then 91 else 0 end where key_1 = $1 and key_2 in (${marks(items.length, 2)})`,
      ...[w, ...items, ...quantities],
    )
    await insert(sql, 'orders (key_1, key_2, key_3, w, d, customer, lines)', [
      [w, d, order, w, d, customer, items.length],
    ])
    await insert(sql, 'new_order (key_1, key_2, key_3, customer)', [[w, d, order, customer]])
    const amountOf = (at: number): bigint =>
      BigInt(found.find(({ key }) => key === items[at])!.price) * BigInt(quantities[at]!)
    const lines = items.map((item, at) => [w, d, order, at, item, amountOf(at), false])
    await insert(sql, 'order_line (key_1, key_2, key_3, key_4, item, amount, delivered)', lines)
    return { orders: 1 }
  }
}

function payment(w: number, d: number, warehouses: number): Body {
  const [homeW, homeD] = chance(85) ? [w, d] : [below(warehouses), below(DISTRICTS)]
  const [person, amount, id] = [anyPerson(homeW, homeD), 100 + below(500_000), randomUUID()]
  return async (sql) => {
    await sql('update wholesale.warehouse set ytd = ytd + $2 where key = $1', w, amount)
    await sql(`update wholesale.district set ytd = ytd + $3 where ${DISTRICT}`, w, d, amount)
    await sql(
      `update wholesale.customer set balance = balance - $4, paid = paid + $4 where ${ONE}`,
      homeW,
      homeD,
      await person(sql),
      amount,
    )
    await insert(sql, 'history (key, w, d, amount)', [[id, w, d, amount]])
    return { takings: amount }
  }
}

function delivery(w: number): Body {
  const carrier = below(10)
  return async (sql) => {
    for (let d = 0; d < DISTRICTS; d++) {
      const [oldest] = await sql(
        `select key_3, customer from wholesale.new_order where ${DISTRICT} order by key_3 limit 1`,
        w,
        d,
      )
      if (!oldest) continue
      await sql(`delete from wholesale.new_order where ${ONE}`, w, d, oldest.key_3)
      await sql(`update wholesale.orders set carrier = $4 where ${ONE}`, w, d, oldest.key_3, carrier)
      const lines = await sql(
        `update wholesale.order_line set delivered = true where ${ONE} returning amount`,
        w,
        d,
        oldest.key_3,
      )
      const total = lines.reduce((sum, { amount }) => sum + BigInt(amount), 0n)
      await sql(`update wholesale.customer set balance = balance + $4 where ${ONE}`, w, d, oldest.customer, total)
    }
  }
}

function orderStatus(w: number, d: number): Body {
  const person = anyPerson(w, d)
  return async (sql) => {
    const customer = await person(sql)
    await sql(`select balance from wholesale.customer where ${ONE}`, w, d, customer)
    const latest =
      'select key_3, carrier from wholesale.orders where w = $1 and d = $2 and customer = $3 order by key_1 desc, key_2 desc, key_3 desc limit 1'
    const [order] = await sql(latest, w, d, customer)
    if (order) await sql(`select item, amount, delivered from wholesale.order_line where ${ONE}`, w, d, order.key_3)
  }
}

function stockLevel(w: number, d: number): Body {
  const threshold = 10 + below(11)
  return async (sql) => {
    const [district] = await sql(`select next_order from wholesale.district where ${DISTRICT}`, w, d)
    await sql(
      `select count(distinct l.item) from wholesale.order_line l join wholesale.stock s on s.key_1 = $1 and s.key_2 = l.item
       where l.key_1 = $1 and l.key_2 = $2 and l.key_3 >= $3 and s.quantity < $4`,
      ...[w, d, district!.next_order - 20, threshold],
    )
  }
}

const pick = weighted<(w: number, d: number, warehouses: number) => Body>([
  [45, newOrder],
  [43, payment],
  [4, delivery],
  [4, orderStatus],
  [4, stockLevel],
])

export class SqlTpcc {
  /** How often a transaction's body has run, and how many have ended. */
  readonly counts = { runs: 0, ended: 0 }
  readonly #totals = { orders: 0, takings: 0 }

  constructor(
    private readonly database: Database,
    private readonly warehouses: number,
  ) {}

  async load(): Promise<void> {
    const fill = (into: string, count: number, row: (at: number) => unknown[]): Promise<unknown> =>
      this.database.transaction('serializable', 0, (sql) =>
        insert(
          sql,
          into,
          Array.from({ length: count }, (_, at) => row(at)),
        ),
      )
    await fill('warehouse (key, ytd)', this.warehouses, (w) => [w, 0])
    await inSpans(ITEMS, ({ from, count }) =>
      fill('item (key, price)', count, (at) => [from + at, 100 + (((from + at) * 37) % 9900)]),
    )
    for (let w = 0; w < this.warehouses; w++) {
      await fill('district (key_1, key_2, ytd, next_order)', DISTRICTS, (d) => [w, d, 0, 0])
      await inSpans(ITEMS, ({ from, count }) =>
        fill('stock (key_1, key_2, quantity)', count, (at) => [w, from + at, 10 + (((from + at) * 13) % 91)]),
      )
      await inLanes(DISTRICTS, 2, (d) =>
        fill('customer (key_1, key_2, key_3, w, d, name, balance, paid)', CUSTOMERS, (id) => [
          w,
          d,
          id,
          w,
          d,
          id % NAMES,
          0,
          0,
        ]),
      )
    }
  }

  step(isolation: Isolation): Step {
    return async (lane) => {
      const body = pick()(lane % this.warehouses, below(DISTRICTS), this.warehouses)
      const done = await this.database
        .transaction(isolation, lane, (sql) => (this.counts.runs++, body(sql)))
        .catch((error: unknown) => (error instanceof NoSuchItem ? undefined : Promise.reject(error)))
      this.counts.ended++
      this.#totals.orders += done?.orders ?? 0
      this.#totals.takings += done?.takings ?? 0
    }
  }

  check(): Promise<void> {
    return this.database.transaction('snapshot', 0, async (sql) => {
      for (const [number, rest] of Object.entries(CONDITIONS))
        assert.equal((await sql(`select 1 ${rest}`)).length, 0, `TPC-C's consistency condition ${number} does not hold`)
      const [sums] = await sql('select sum(next_order) as orders, sum(ytd) as takings from wholesale.district')
      assert.deepEqual(
        { orders: Number(sums!.orders), takings: Number(sums!.takings) },
        this.#totals,
        'TPC-C differs from what committed',
      )
    })
  }
}
