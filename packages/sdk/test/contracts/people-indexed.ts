import { contract, t, table } from 'psephos/contract'

export default contract({
  name: 'people',
  state: {
    people: table(t.object({ email: t.string() }), { key: t.int(), indexes: { email: { on: 'email', unique: true } } }),
  },
  events: { Left: t.int() },
})
