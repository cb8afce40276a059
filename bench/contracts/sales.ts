import { contract, method, t, table } from 'psephos/contract'

export const SHOPS = 20
const count = t.int({ min: 0 })

/** Most are past 64 bits. */
export const amountOf = (key: number): bigint => BigInt(key % 1000) * 10n ** 18n + BigInt(key)

const sales = table(t.object({ shop: t.string(), amount: t.bigint() }), { key: count, read: 'everyone' })

/** Rows for reports in SQL. */
export default contract({
  name: 'sales',
  state: { some: sales, many: sales },
  methods: {
    fill: method({ into: t.enum('some', 'many'), from: count, count }, ({ state }, { into, from, count }) => {
      for (let key = from; key < from + count; key++)
        state[into].put(key, { shop: `shop-${key % SHOPS}`, amount: amountOf(key) })
    }),
  },
})
