import { contract, fail, method, query, t, table } from 'psephos/contract'

const BANKS = ['member-1', 'member-2', 'member-3']
const OPENING_RESERVE = 1_000_000n

const payment = { to: t.user(), amount: t.bigint({ min: 1n }), reference: t.string({ min: 1, max: 35 }) }

export default contract({
  name: 'settlement',
  state: { reserves: table(t.bigint(), { key: t.member() }) },
  events: { Settled: t.object({ from: t.user(), ...payment }) },

  init(ctx) {
    for (const bank of BANKS) ctx.state.reserves.put(bank, OPENING_RESERVE)
  },

  methods: {
    /** Moves reserves from the caller's bank to the payee's. */
    pay: method(
      payment,
      (ctx, { to, amount, reference }) => {
        const { reserves } = ctx.state
        const payer = ctx.caller
        const payee = ctx.user(to) ?? fail('UNKNOWN_PAYEE', { to })
        if (payee.member === payer.member) fail('SAME_BANK')
        const held = reserves.get(payer.member) ?? 0n
        if (held < amount) fail('INSUFFICIENT_RESERVES', { held })
        reserves.put(payer.member, held - amount)
        reserves.put(payee.member, (reserves.get(payee.member) ?? 0n) + amount)
        ctx.emit('Settled', { from: payer.id, to, amount, reference }, { to: [payer.id, to] })
        return held - amount
      },
      // Any member may issue this role, but its holders can spend only that member's reserves.
      { allow: [{ role: 'treasurer' }] },
    ),
  },

  queries: {
    reserves: query({}, (ctx) => ctx.state.reserves.get(ctx.caller.member) ?? 0n, { allow: [{ role: 'treasurer' }] }),
  },
})
