import { contract, method, query, t, table } from 'psephos/contract'

export default contract({
  name: 'shapes',
  state: { kept: table(t.bigint(), { read: 'everyone' }) },
  methods: {
    kind: method({ value: t.string() }, (_, { value }) => typeof value),
    wasQuery: method({}, () => 'method'),
  },
  queries: { wasMethod: query({}, () => 'query') },
})
