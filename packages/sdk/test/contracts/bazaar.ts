import { contract, fail, method, query, t, table } from 'psephos/contract'

export default contract({
  name: 'bazaar',
  state: { stalls: table(t.string(), { read: 'everyone' }) },
  events: { Opened: t.string() },
  methods: {
    /** The policy goes by how `name` begins. */
    open: method({ name: t.string(), cost: t.optional(t.int()) }, (ctx, { name }) => {
      ctx.state.stalls.put(name, ctx.caller.id)
      ctx.emit('Opened', `event-of-${name}`)
      if (name.startsWith('failing')) fail('CLOSED', { about: `failure-of-${name}` })
      return `result-of-${name}`
    }),
    survey: method({ prefix: t.string() }, (ctx, { prefix }) =>
      ctx.state.stalls.scan({ prefix }).rows.map(({ key }) => key),
    ),
    toil: method({ rounds: t.int() }, (_, { rounds }) => {
      let sum = 0
      for (let round = 0; round < rounds; round++) sum += round
      return sum
    }),
  },
  queries: { keeper: query({ name: t.string() }, (ctx, { name }) => ctx.state.stalls.get(name)) },
})
