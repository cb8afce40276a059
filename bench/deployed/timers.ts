import { contract, method, query, t, table } from 'psephos/contract'

/** Jobs that note how late they were. One that ran twice would leave two rows. */
export default contract({
  name: 'timers',
  state: { lateMs: table(t.int(), { key: t.tuple(t.int(), t.string()) }) },
  methods: {
    set: method({ round: t.int(), times: t.array(t.int()) }, (ctx, { round, times }) => {
      for (const at of times) ctx.schedule(at, 'ring', { round, at })
    }),
    ring: method(
      { round: t.int(), at: t.int() },
      (ctx, { round, at }) => ctx.state.lateMs.put([round, ctx.id], ctx.now - at),
      {
        allow: 'self',
      },
    ),
  },
  queries: {
    lateMs: query({ round: t.int() }, (ctx, { round }) =>
      ctx.state.lateMs.scan({ prefix: [round] }).rows.map(({ value }) => value),
    ),
  },
})
