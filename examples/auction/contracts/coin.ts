import { contract, fail, method, query, t, table } from 'psephos/contract'

const HOLDERS = ['alice@member-1', 'bob@member-2', 'carol@member-3']

export default contract({
  name: 'coin',
  // The auction takes deposits in its bidders' names. To pay them back in its own, it would need no listing.
  callableBy: ['auction'],
  state: { balances: table(t.bigint(), { key: t.user() }) },

  init(ctx) {
    for (const holder of HOLDERS) ctx.state.balances.put(holder, 1000n)
  },

  methods: {
    transfer: method({ to: t.user(), amount: t.bigint({ min: 0n }) }, (ctx, { to, amount }) => {
      const { balances } = ctx.state
      const held = balances.get(ctx.caller.id) ?? 0n
      if (held < amount) fail('INSUFFICIENT_FUNDS', { held })
      balances.put(ctx.caller.id, held - amount)
      balances.put(to, (balances.get(to) ?? 0n) + amount)
    }),
  },

  queries: {
    balance: query({}, (ctx) => ctx.state.balances.get(ctx.caller.id) ?? 0n),
  },
})
