import { contract, method, query, t, table } from 'psephos/contract'

const lot = t.tuple(t.string(), t.bigint())

export default contract({
  name: 'stock',
  state: {
    names: table(t.string(), { key: t.string() }),
    bins: table(t.int(), { key: t.int() }),
    serials: table(t.int(), { key: t.bigint() }),
    lots: table(t.object({ digest: t.bytes(), count: t.bigint() }), { key: lot }),
  },
  methods: {
    name: method({ key: t.string(), value: t.optional(t.string()) }, ({ state: { names } }, { key, value }) =>
      value === undefined ? names.delete(key) : names.put(key, value),
    ),
    number: method({ numbers: t.array(t.int()) }, ({ state: { bins, serials } }, { numbers }) => {
      for (const number of numbers) {
        bins.put(number, number)
        serials.put(BigInt(number) * 10n ** 30n, number)
      }
    }),
    receive: method({ lot, digest: t.bytes() }, (ctx, { lot, digest }) =>
      ctx.state.lots.put(lot, { digest, count: lot[1] }),
    ),
  },
  queries: {
    holds: query(
      { lot, digest: t.bytes() },
      (ctx, { lot, digest }) => ctx.state.lots.get(lot)?.digest.join() === digest.join(),
    ),
    named: query({ key: t.string() }, (ctx, { key }) => ctx.state.names.get(key)),
  },
})
