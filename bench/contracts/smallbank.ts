import { contract, fail, method, query, t, table, type Table } from 'psephos/contract'

const OPENING_CENTS = 10_000
const OVERDRAFT_FEE = 1

const account = t.int({ min: 0 })
const amount = t.int({ min: 1 })

const held = (balances: Pick<Table<number, number>, 'get'>, key: number): number =>
  balances.get(key) ?? fail('NO_ACCOUNT')

/** Smallbank's six transactions. Each of them returns how much money it brought into the bank. */
export default contract({
  name: 'smallbank',
  state: { savings: table(t.int(), { key: account }), checking: table(t.int(), { key: account }) },
  methods: {
    open: method({ from: account, count: amount }, ({ state: { savings, checking } }, { from, count }) => {
      for (let key = from; key < from + count; key++) {
        savings.put(key, OPENING_CENTS)
        checking.put(key, OPENING_CENTS)
      }
    }),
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
    /** What these accounts hold above their opening balances. */
    surplus: query({ accounts: t.array(account) }, ({ state: { savings, checking } }, { accounts }) =>
      accounts.reduce((sum, key) => sum + held(savings, key) + held(checking, key) - 2 * OPENING_CENTS, 0),
    ),
  },
})
