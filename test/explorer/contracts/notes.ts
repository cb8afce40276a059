import { contract, fail, method, query, t, table } from 'psephos/contract'

// <img src=x onerror="document.title='hacked'">
export default contract({
  name: 'notes',
  state: { notes: table(t.unknown()) },
  methods: {
    write: method({ key: t.string(), value: t.unknown() }, (ctx, { key, value }) => {
      ctx.state.notes.put(key, value)
      ctx.emit('Written', { [key]: value })
      return value
    }),
    refuse: method({ why: t.string() }, (_, { why }) => fail('REFUSED', { why })),
    crash: method({ why: t.string() }, (_, { why }) => {
      throw new Error(why)
    }),
    dispute: method({ why: t.string() }, () => {}),
  },
  queries: {
    read: query({ key: t.string() }, (ctx, { key }) => ctx.state.notes.get(key)),
  },
})
