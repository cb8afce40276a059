import { contract, counter, fail, method, query, t, table } from 'psephos/contract'

export const DISTRICTS = 10
export const CUSTOMERS = 300
export const ITEMS = 10_000
/** Three customers of a district share each last name. */
export const NAMES = CUSTOMERS / 3

const id = t.int({ min: 0 })
const place = { warehouse: id, district: id }
/** A customer is named by number, or by last name. */
const person = { customer: t.optional(id), name: t.optional(id) }

const customers = table(
  t.object({ ...place, id, name: id, balance: t.int(), paid: t.int(), lastOrder: t.optional(id) }),
  {
    indexes: { name: ['warehouse', 'district', 'name'] },
  },
)
type Customers = NonNullable<(typeof customers)['~types']>['reader']

function find(rows: Customers, who: { warehouse: number; district: number; customer?: number; name?: number }) {
  const { warehouse, district, customer, name } = who
  if (customer !== undefined) return rows.get([warehouse, district, customer])!
  const namesakes = rows.by('name').scan({ prefix: [warehouse, district, name!] }).rows
  return namesakes[namesakes.length >> 1]!.value
}

/** TPC-C's five transactions, on a tenth of its customers and items, without the text columns that nothing reads. */
export default contract({
  name: 'tpcc',
  state: {
    /** By warehouse, and by warehouse and district. */
    takings: counter(),
    nextOrder: table(id),
    customers,
    history: table(t.int()),
    prices: table(t.int()),
    stock: table(t.int()),
    orders: table(
      t.object({ customer: id, carrier: t.optional(id), lines: t.array(t.object({ item: id, amount: t.int() })) }),
    ),
    undelivered: table(id),
  },
  methods: {
    openDistrict: method(place, ({ state }, { warehouse, district }) => {
      state.nextOrder.put([warehouse, district], 0)
      for (let id = 0; id < CUSTOMERS; id++) {
        state.customers.put([warehouse, district, id], {
          warehouse,
          district,
          id,
          name: id % NAMES,
          balance: 0,
          paid: 0,
        })
      }
    }),
    stockUp: method({ warehouse: id, from: id, count: id }, ({ state }, { warehouse, from, count }) => {
      for (let item = from; item < from + count; item++) {
        if (warehouse === 0) state.prices.put(item, 100 + ((item * 37) % 9900))
        state.stock.put([warehouse, item], 10 + ((item * 13) % 91))
      }
    }),

    newOrder: method(
      { ...place, customer: id, lines: t.array(t.object({ item: id, supplier: id, quantity: id })) },
      ({ state }, { warehouse, district, customer, lines }) => {
        const order = state.nextOrder.get([warehouse, district])!
        state.nextOrder.put([warehouse, district], order + 1)
        const buyer = [warehouse, district, customer]
        state.customers.put(buyer, { ...state.customers.get(buyer)!, lastOrder: order })
        const priced = lines.map(({ item, supplier, quantity }) => {
          const price = state.prices.get(item) ?? fail('NO_SUCH_ITEM')
          const left = state.stock.get([supplier, item])! - quantity
          state.stock.put([supplier, item], left < 10 ? left + 91 : left)
          return { item, amount: price * quantity }
        })
        state.orders.put([warehouse, district, order], { customer, lines: priced })
        state.undelivered.put([warehouse, district, order], order)
        return order
      },
    ),
    payment: method({ ...place, home: t.object({ ...place, ...person }), amount: id }, (ctx, args) => {
      const { takings, customers, history } = ctx.state
      const { warehouse, district, home, amount } = args
      takings.add([warehouse], amount)
      takings.add([warehouse, district], amount)
      const payer = find(customers, home)
      const paid = { ...payer, balance: payer.balance - amount, paid: payer.paid + amount }
      customers.put([home.warehouse, home.district, payer.id], paid)
      history.put(ctx.id, amount)
    }),
    /** Returns how many orders it delivered. */
    delivery: method({ warehouse: id, carrier: id }, ({ state }, { warehouse, carrier }) => {
      let delivered = 0
      for (let district = 0; district < DISTRICTS; district++) {
        const [oldest] = state.undelivered.scan({ prefix: [warehouse, district], limit: 1 }).rows
        if (!oldest) continue
        state.undelivered.delete(oldest.key)
        const order = state.orders.get(oldest.key)!
        state.orders.put(oldest.key, { ...order, carrier })
        const buyer = state.customers.get([warehouse, district, order.customer])!
        const balance = order.lines.reduce((sum, { amount }) => sum + amount, buyer.balance)
        state.customers.put([warehouse, district, buyer.id], { ...buyer, balance })
        delivered++
      }
      return delivered
    }),
  },
  queries: {
    orderStatus: query({ ...place, ...person }, ({ state }, who) => {
      const { balance, lastOrder } = find(state.customers, who)
      return {
        balance,
        order: lastOrder === undefined ? undefined : state.orders.get([who.warehouse, who.district, lastOrder]),
      }
    }),
    stockLevel: query({ ...place, threshold: id }, ({ state }, { warehouse, district, threshold }) => {
      const { rows } = state.orders.scan({ prefix: [warehouse, district], reverse: true, limit: 20 })
      const items = new Set(rows.flatMap(({ value }) => value.lines.map(({ item }) => item)))
      return [...items].filter((item) => state.stock.get([warehouse, item])! < threshold).length
    }),
    /** What TPC-C's consistency conditions compare. */
    totals: query(place, ({ state }, { warehouse, district }) => {
      const prefix = [warehouse, district]
      const orders = state.nextOrder.get(prefix)!
      const [last] = state.orders.scan({ prefix, reverse: true, limit: 1 }).rows
      const [oldest] = state.undelivered.scan({ prefix, limit: 1 }).rows
      return {
        orders,
        lastOrder: last ? (last.key as number[])[2]! : -1,
        delivered: oldest?.value ?? orders,
        warehouseTakings: Number(state.takings.get([warehouse])),
        takings: Number(state.takings.get(prefix)),
        paid: state.customers.scan({ prefix }).rows.reduce((sum, { value }) => sum + value.paid, 0),
      }
    }),
  },
})
