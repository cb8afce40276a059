import { contract, fail, method, query, t, table } from 'psephos/contract'

export const USERS = 64
export const OPENING_BALANCE = 1_000_000n

const account = t.int({ min: 0 })
const span = { from: account, count: t.int({ min: 1, max: 1000 }) }

/** The transfer that CometBFT's application also runs: user n owns the accounts that leave n when divided by 64. */
export function accounts(name: string) {
  return contract({
    name,
    state: { balances: table(t.bigint(), { key: account }) },
    methods: {
      open: method(span, (ctx, { from, count }) => {
        for (let key = from; key < from + count; key++) ctx.state.balances.put(key, OPENING_BALANCE)
      }),
      transfer: method({ from: account, to: account, amount: t.bigint({ min: 0n }) }, (ctx, { from, to, amount }) => {
        if (!ctx.caller.id.startsWith(`user-${from % USERS}@`)) fail('NOT_OWNER')
        const { balances } = ctx.state
        const held = balances.get(from) ?? fail('NO_ACCOUNT')
        if (held < amount) fail('INSUFFICIENT_FUNDS')
        balances.put(from, held - amount)
        balances.put(to, (balances.get(to) ?? fail('NO_ACCOUNT')) + amount)
      }),
    },
    queries: {
      balance: query({ account }, (ctx, { account }) => ctx.state.balances.get(account)),
      page: query(span, (ctx, { from, count }) =>
        ctx.state.balances.scan({ from, limit: count }).rows.map(({ value }) => value),
      ),
    },
  })
}
