import { contract, method, query, t, table, type Table } from 'psephos/contract'

export const OPENING_CENTS = 10_000
const OVERDRAFT_FEE = 1

const account = t.int({ min: 0 })
const amount = t.int({ min: 1 })

/** An account that was never written holds its opening balance, so a million of them take no time to load. */
const held = (balances: Pick<Table<number, number>, 'get'>, key: number): number => balances.get(key) ?? OPENING_CENTS

/** Smallbank's six transactions. Each method returns how much money it brought into the bank. */
export default contract({
  name: 'smallbank',
  state: { savings: table(t.int(), { key: account }), checking: table(t.int(), { key: account }) },
  methods: {
    amalgamate: method({ account, to: account }, ({ state: { savings, checking } }, { account, to }) => {
      const total = held(savings, account) + held(checking, account)
      savings.put(account, 0)
      checking.put(account, 0)
      checking.put(to, held(checking, to) + total)
      return 0
    }),
    depositChecking: method({ account, amount }, ({ state: { checking } }, { account, amount }) => {
      checking.put(account, held(checking, account) + amount)
      return amount
    }),
    sendPayment: method({ account, to: account, amount }, ({ state: { checking } }, { account, to, amount }) => {
      const balance = held(checking, account)
      if (balance >= amount) {
        checking.put(account, balance - amount)
        checking.put(to, held(checking, to) + amount)
      }
      return 0
    }),
    transactSavings: method({ account, amount }, ({ state: { savings } }, { account, amount }) => {
      savings.put(account, held(savings, account) + amount)
      return amount
    }),
    writeCheck: method({ account, amount }, ({ state: { savings, checking } }, { account, amount }) => {
      const balance = held(checking, account)
      const paid = balance + held(savings, account) < amount ? amount + OVERDRAFT_FEE : amount
      checking.put(account, balance - paid)
      return -paid
    }),
  },
  queries: {
    balance: query(
      { account },
      ({ state }, { account }) => held(state.savings, account) + held(state.checking, account),
    ),
    /** What one page of a table holds above its opening balances. */
    surplus: query({ of: t.enum(['savings', 'checking']), after: t.optional(account) }, ({ state }, { of, after }) => {
      const { rows, next } = state[of].scan({ after, limit: 1000 })
      return { cents: rows.reduce((sum, { value }) => sum + value - OPENING_CENTS, 0), next }
    }),
  },
})
