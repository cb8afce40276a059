import { contract, counter, fail, method, query, t, table } from 'psephos/contract'

export default contract({
  name: 'token',
  state: {
    balances: table(t.bigint()),
    volume: counter(),
  },
  methods: {
    // Who may mint is the policy's to say.
    mint: method({ to: t.user(), amount: t.bigint({ min: 1n }) }, (ctx, { to, amount }) => {
      const { balances } = ctx.state
      const balance = (balances.get(to) ?? 0n) + amount
      balances.put(to, balance)
      ctx.emit('Minted', { to, amount })
      return balance
    }),
    transfer: method({ to: t.user(), amount: t.bigint({ min: 1n }) }, (ctx, { to, amount }) => {
      const { balances, volume } = ctx.state
      const held = balances.get(ctx.caller.id) ?? 0n
      if (held < amount) fail('INSUFFICIENT_FUNDS', { held })
      balances.put(ctx.caller.id, held - amount)
      balances.put(to, (balances.get(to) ?? 0n) + amount)
      volume.add('all', amount)
      ctx.emit('Transferred', { to, amount })
      return held - amount
    }),
  },
  queries: {
    balance: query({ account: t.user() }, (ctx, { account }) => ctx.state.balances.get(account) ?? 0n),
    volume: query({}, (ctx) => ctx.state.volume.get('all')),
  },
})
