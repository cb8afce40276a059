import { contract, fail, method, query, t, table } from 'psephos/contract'

export default contract({
  name: 'purse',
  state: { coins: table(t.bigint(), { key: t.string(), open: true }) },
  events: { Added: t.object({ by: t.bigint() }) },
  methods: {
    add: method({ name: t.string(), by: t.bigint() }, (ctx, { name, by }) => {
      const sum = (ctx.state.coins.get(name) ?? 0n) + by
      if (sum < 0n) fail('TOO_FEW', { missing: -sum })
      ctx.state.coins.put(name, sum)
      ctx.emit('Added', { by })
      return sum
    }),
    look: method({}, (ctx) => [ctx.shard, ...ctx.linked.map(({ shard, method }) => `${shard} ${method}`)]),
  },
  queries: { held: query({ name: t.string() }, (ctx, { name }) => ctx.state.coins.get(name) ?? 0n) },
})
