import { contract, fail, method, query, t, table } from 'psephos/contract'

const payment = { to: t.user(), amount: t.bigint({ min: 1n }) }

export default contract({
  name: 'token',
  state: { balances: table(t.bigint()) },

  // Runs once, when the contract is first deployed. `psephos dev` enrols this user.
  init(ctx) {
    ctx.state.balances.put('alice@member-1', 1000n)
  },

  methods: {
    transfer: method(payment, (ctx, { to, amount }) => {
      const { balances } = ctx.state
      const held = balances.get(ctx.caller.id) ?? 0n
      if (held < amount) fail('INSUFFICIENT_FUNDS', { held })
      if (!ctx.user(to)) fail('UNKNOWN_RECIPIENT', { to })
      balances.put(ctx.caller.id, held - amount)
      balances.put(to, (balances.get(to) ?? 0n) + amount)
      ctx.emit('Transferred', { from: ctx.caller.id, to, amount })
      return held - amount
    }),

    // Who must approve a mint is for the policy to say.
    mint: method(payment, (ctx, { to, amount }) => {
      ctx.state.balances.put(to, (ctx.state.balances.get(to) ?? 0n) + amount)
      ctx.emit('Minted', { to, amount })
    }),
  },

  queries: {
    balance: query({ account: t.user() }, (ctx, { account }) => ctx.state.balances.get(account) ?? 0n),
  },
})
