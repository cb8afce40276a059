import { contract, method, query, t, table } from 'psephos/contract'

export default contract({
  name: 'shapes',
  state: { kept: table(t.bigint(), { read: 'everyone' }) },
  events: { Dated: t.object({ at: t.int() }) },
  methods: {
    kind: method({ value: t.bigint() }, (_, { value }) => typeof value),
    keep: method({ value: t.bigint() }, (ctx, { value }) => ctx.state.kept.put('a', value)),
    wasMethod: method({}, () => 'method'),
    every: method(
      {
        pair: t.tuple(t.int(), t.bigint()),
        none: t.optional(t.tuple()),
        items: t.array(t.object({ type: t.enum('integer', 'number'), bytes: t.optional(t.bytes()) })),
        rates: t.record(t.number()),
        anything: t.unknown(),
      },
      (_, args) => args,
    ),
  },
  queries: {
    wasQuery: query({}, () => 'query'),
    was_query: query({}, () => 'another'),
  },
})
