import { contract, method, query, t, table } from 'psephos/contract'

let calls = 0

export default contract({
  name: 'tally',
  state: { counts: table(t.int()) },
  methods: {
    increment: method({ key: t.string() }, (ctx, { key }) => {
      const count = (ctx.state.counts.get(key) ?? 0) + 1
      ctx.state.counts.put(key, count)
      return count
    }),
    random: method({}, () => Math.random()),
    clock: method({}, () => Date.now()),
    remember: method({}, () => ++calls),
  },
  queries: {
    count: query({ key: t.string() }, (ctx, { key }) => ctx.state.counts.get(key) ?? 0),
  },
})
