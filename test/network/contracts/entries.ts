import { contract, counter, fail, method, query, set, t } from 'psephos/contract'

/** Counts each call, so that a row that goes in twice shows. */
export default contract({
  name: 'entries',
  state: { times: counter(), opened: set() },
  methods: {
    add: method({ name: t.string(), amount: t.bigint() }, (ctx, { name, amount }) => {
      if (amount < 0n && !ctx.state.opened.has(name)) fail('NOT_OPEN', { name })
      ctx.state.times.add(name, 1)
    }),
    open: method({ name: t.string() }, (ctx, { name }) => ctx.state.opened.add(name)),
  },
  queries: {
    /** How many of the names with this prefix were added once, twice and so on. */
    tally: query({ prefix: t.string() }, (ctx, { prefix }) => {
      const tally: Record<string, number> = {}
      let after
      do {
        const page = ctx.state.times.scan({ prefix, after, limit: 1000 })
        for (const { value } of page.rows) tally[`${value}`] = (tally[`${value}`] ?? 0) + 1
        after = page.next
      } while (after !== undefined)
      return tally
    }),
  },
})
