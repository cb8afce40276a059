import { contract, counter, fail, method, query, t, table } from 'psephos/contract'

const any = t.optional(t.unknown())

export default contract({
  name: 'alarms',
  state: { rung: table(t.unknown()), runs: counter() },
  methods: {
    set: method({ at: any, name: t.string(), args: any, times: t.optional(t.int()), fails: any }, (ctx, given) => {
      const ids = Array.from({ length: given.times ?? 1 }, () => ctx.schedule(given.at, given.name, given.args))
      return given.fails ? fail('UNDONE') : ids[0]
    }),
    unset: method({ job: t.string() }, (ctx, { job }) => ctx.cancel(job)),
    ring: method(
      { tag: t.string(), everyMs: t.optional(t.int()) },
      (ctx, { tag, everyMs }) => {
        ctx.state.rung.put([ctx.now, ctx.id], { tag, at: ctx.now, by: ctx.caller.id })
        if (tag === 'broken') fail('BROKEN', { tag })
        if (tag === 'early' && ctx.now % 86_400_000 < 10_000) fail('INDEX_BUILDING')
        if (everyMs !== undefined) ctx.schedule(ctx.now + everyMs, 'ring', { tag, everyMs })
      },
      { allow: 'self' },
    ),
    spawn: method({ times: t.int() }, (ctx, { times }) => {
      ctx.state.runs.add('spawn', 1)
      for (let left = times; left > 0; left--) ctx.schedule(ctx.now + 3_600_000, 'spawn', { times })
    }),
    guarded: method({}, () => {}, { allow: [{ role: 'officer' }] }),
  },
  queries: { rung: query({}, (ctx) => ctx.state.rung.scan().rows.map(({ value }) => value)) },
})
