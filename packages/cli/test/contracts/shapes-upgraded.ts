import { contract, method, query, t } from 'psephos/contract'

export default contract({
  name: 'shapes',
  methods: {
    kind: method({ value: t.string() }, (_, { value }) => typeof value),
    wasQuery: method({}, () => 'method'),
  },
  queries: { wasMethod: query({}, () => 'query') },
})
