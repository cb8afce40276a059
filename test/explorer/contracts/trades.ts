import { contract, fail, method, t, table } from 'psephos/contract'

export default contract({
  name: 'trades',
  state: { trades: table(t.object({ price: t.string() }), { key: t.int() }) },
  methods: {
    fill: method({ from: t.int(), count: t.int(), price: t.string() }, (ctx, { from, count, price }) => {
      for (let key = from; key < from + count; key++) ctx.state.trades.put(key, { price })
    }),
    remind: method({ inMs: t.int(), text: t.string() }, (ctx, { inMs, text }) =>
      ctx.schedule(ctx.now + inMs, 'ring', { text }),
    ),
    ring: method({ text: t.string() }, () => fail('BROKEN'), { allow: 'self' }),
  },
})
