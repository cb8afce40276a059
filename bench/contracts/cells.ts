import { contract, counter, method, query, t, table } from 'psephos/contract'

const key = t.int({ min: 0 })

/** The smallest transactions there are, so that only their conflicts tell them apart. */
export default contract({
  name: 'cells',
  state: { cells: table(t.int(), { key }), tally: counter() },
  events: { Announced: t.object({ serial: t.int() }) },
  methods: {
    increment: method({ key }, (ctx, { key }) => {
      const value = (ctx.state.cells.get(key) ?? 0) + 1
      ctx.state.cells.put(key, value)
      return value
    }),
    add: method({}, (ctx) => ctx.state.tally.add('all', 1)),
    announce: method({ serial: t.int() }, (ctx, { serial }) => ctx.emit('Announced', { serial })),
  },
  queries: {
    page: query(
      { from: key, count: t.int() },
      (ctx, { from, count }) => ctx.state.cells.scan({ from, to: from + count }).rows,
    ),
    tally: query({}, (ctx) => ctx.state.tally.get('all')),
  },
})
