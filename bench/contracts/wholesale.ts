import { contract, t, table } from 'psephos/contract'

const id = t.int({ min: 0 })
const cents = t.bigint()
const byId = { key: id, open: true }
const by = (parts: number) => ({ key: t.tuple(...Array.from({ length: parts }, () => id)), open: true })
const place = { w: id, d: id }

/** TPC-C's tables, for transactions in SQL, without the text columns that nothing reads. */
export default contract({
  name: 'wholesale',
  state: {
    warehouse: table(t.object({ ytd: cents }), byId),
    district: table(t.object({ ytd: cents, next_order: id }), by(2)),
    customer: table(t.object({ ...place, name: id, balance: cents, paid: cents }), {
      ...by(3),
      indexes: { name: ['w', 'd', 'name'] },
    }),
    history: table(t.object({ ...place, amount: cents }), { key: t.string(), open: true }),
    item: table(t.object({ price: cents }), byId),
    stock: table(t.object({ quantity: t.int() }), by(2)),
    orders: table(t.object({ ...place, customer: id, lines: id, carrier: t.optional(id) }), {
      ...by(3),
      indexes: { customer: ['w', 'd', 'customer'] },
    }),
    new_order: table(t.object({ customer: id }), by(3)),
    order_line: table(t.object({ item: id, amount: cents, delivered: t.boolean() }), by(4)),
  },
})
