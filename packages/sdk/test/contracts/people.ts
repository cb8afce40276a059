import { contract, method, t, table } from 'psephos/contract'

export default contract({
  name: 'people',
  state: { people: table(t.object({ email: t.string() }), { key: t.int() }) },
  events: { Joined: t.int() },
  methods: {
    join: method({ from: t.int(), to: t.int() }, (ctx, { from, to }) => {
      for (let key = from; key < to; key++) ctx.state.people.put(key, { email: `${key}@example.org` })
      ctx.emit('Joined', to - from)
    }),
  },
})
