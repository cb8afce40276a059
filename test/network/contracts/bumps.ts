import { contract, method, query, t, table } from 'psephos/contract'

export default contract({
  name: 'bumps',
  state: { counts: table(t.int(), { key: t.int() }) },
  methods: {
    bump: method({ key: t.int(), padding: t.string() }, ({ state: { counts } }, { key }) => {
      counts.put(key, (counts.get(key) ?? 0) + 1)
    }),
  },
  queries: { count: query({ key: t.int() }, (ctx, { key }) => ctx.state.counts.get(key) ?? 0) },
})
