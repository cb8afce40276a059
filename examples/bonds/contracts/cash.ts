import { contract, fail, method, query, t, table } from 'psephos/contract'

const DEPOSITORS = ['alice@member-1', 'bob@member-2', 'carol@member-3']
const OPENING_BALANCE = 1_000_000n

/** In the shard of all members. It knows nothing of bonds. */
export default contract({
  name: 'cash',
  state: { balances: table(t.bigint(), { key: t.user() }) },

  init(ctx) {
    for (const user of DEPOSITORS) ctx.state.balances.put(user, OPENING_BALANCE)
  },

  methods: {
    /** `destination` is the contract, in another shard, that may claim this payment. */
    pay: method(
      { to: t.user(), amount: t.bigint({ min: 1n }), destination: t.optional(t.destination()) },
      (ctx, { to, amount }) => {
        const { balances } = ctx.state
        // The seller was enrolled in the other shard, which is no proof that anyone can spend this here.
        if (!ctx.user(to)) fail('UNKNOWN_PAYEE', { to })
        const held = balances.get(ctx.caller.id) ?? 0n
        if (held < amount) fail('INSUFFICIENT_FUNDS', { held })
        balances.put(ctx.caller.id, held - amount)
        balances.put(to, (balances.get(to) ?? 0n) + amount)
      },
    ),
  },

  queries: { balance: query({}, (ctx) => ctx.state.balances.get(ctx.caller.id) ?? 0n) },
})
