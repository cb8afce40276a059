import { contract, counter, method, set, t, table, type Fields } from 'psephos/contract'

export const ITEM = {
  name: t.string(),
  price: t.bigint(),
  count: t.int(),
  weight: t.number(),
  isSold: t.boolean(),
  photo: t.optional(t.bytes()),
  tags: t.array(t.string()),
  xmin: t.optional(t.unknown()),
}

export function stock(fields: Fields = ITEM, more: object = {}, itemOptions: object = {}) {
  return contract({
    name: 'stock',
    ...more,
    state: {
      items: table(t.object(fields), { key: t.tuple(t.user(), t.int()), ...itemOptions }),
      loose: table(t.unknown()),
      totals: counter({ key: t.string() }),
      seen: set({ key: t.int() }),
    },
    methods: {
      put: method({ number: t.int(), item: t.object(fields) }, (ctx, { number, item }) => {
        ctx.state.items.put([ctx.caller.id, number], item)
      }),
      note: method({ key: t.unknown(), value: t.unknown() }, (ctx, { key, value }) =>
        value === undefined ? ctx.state.loose.delete(key as string) : ctx.state.loose.put(key as string, value),
      ),
      tick: method({ number: t.int() }, (ctx, { number }) => {
        ctx.state.seen.add(number)
        ctx.state.totals.add('ticks', 1)
      }),
    },
  })
}

export default stock()
