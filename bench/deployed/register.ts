import { contract, method, query, t, table } from 'psephos/contract'

const key = t.int({ min: 0 })
const before = t.object({ city: t.string(), cents: t.int() })
const after = t.object({ address: t.object({ city: t.string() }), cents: t.int(), currency: t.string() })
const cityOf = (key: number): string => `city-${Math.floor(key / 10)}`

export const first = (name: string): object =>
  contract({
    name,
    state: { trades: table(before, { key, indexes: { city: 'city' } }) },
    methods: {
      fill: method({ from: key, count: key }, (ctx, { from, count }) => {
        for (let key = from; key < from + count; key++) ctx.state.trades.put(key, { city: cityOf(key), cents: 0 })
      }),
      add: method({ key }, ({ state: { trades } }, { key }) => {
        const row = trades.get(key)!
        trades.put(key, { ...row, cents: row.cents + 1 })
        return row.cents + 1
      }),
    },
  })

/** Every row changes shape, and the index moves to a nested field whose values change too. */
export const second = (name: string): object =>
  contract({
    name,
    version: 2,
    state: {
      trades: table(after, {
        key,
        indexes: { city: 'address.city' },
        previous: before,
        upgrade: ({ city, cents }) => ({ address: { city: city.toUpperCase() }, cents, currency: 'EUR' }),
      }),
    },
    methods: {
      add: method({ key }, ({ state: { trades } }, { key }) => {
        const row = trades.get(key)!
        trades.put(key, { ...row, cents: row.cents + 1 })
        return row.cents + 1
      }),
    },
    queries: {
      near: query(
        { key },
        (ctx, { key }) => ctx.state.trades.by('city').scan({ prefix: cityOf(key).toUpperCase() }).rows,
      ),
    },
  })
