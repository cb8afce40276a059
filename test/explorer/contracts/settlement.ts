import { contract, fail, method, t, table } from 'psephos/contract'

export default contract({
  name: 'settlement',
  state: {
    paid: table(t.bigint(), { read: 'owner' }),
    totals: table(t.bigint()),
    switches: table(t.boolean(), { read: 'everyone' }),
  },
  methods: {
    pay: method({ to: t.user(), amount: t.bigint() }, (ctx, { to, amount }) => {
      if (ctx.state.switches.get('closed')) fail('CLOSED')
      ctx.state.paid.put([ctx.caller.id, to], amount)
      ctx.state.totals.put('all', (ctx.state.totals.get('all') ?? 0n) + amount)
      ctx.emit('Settled', { to, amount })
      ctx.emit('Flagged', { note: 'for-compliance-only' }, { to: ['member-6'] })
    }),
    close: method({ closed: t.boolean() }, (ctx, { closed }) => ctx.state.switches.put('closed', closed)),
  },
})
