import { contract, method, query, t } from 'psephos/contract'

export default contract({
  name: 'shapes',
  events: { Dated: t.object({ at: t.int() }) },
  methods: {
    kind: method({ value: t.bigint() }, (_, { value }) => typeof value),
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
