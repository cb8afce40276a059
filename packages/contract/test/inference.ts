// Never run: inference.test.ts has the compiler check it.
import {
  approvals,
  approve,
  contract,
  defineVoter,
  forbid,
  members,
  method,
  policy,
  query,
  reject,
  set,
  t,
  table,
  type ArgsOf,
  type Infer,
  type ResultOf,
} from 'psephos/contract'
import token from '../../../examples/token/token.js'

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false
const holds = <_ extends true>(..._: _[]) => _

holds<Same<ArgsOf<typeof token.methods.transfer>, { to: string; amount: bigint }>>()
holds<Same<ResultOf<typeof token.queries.balance>, bigint>>()
holds<Same<keyof typeof token.methods, 'mint' | 'transfer'>>()

policy({
  name: 'token-rules',
  governs: [token],
  settings: { blocked: t.optional(t.array(t.user())) },
  require(ctx, tx) {
    if (tx.method === 'mint') return approvals({ role: 'officer', count: 2, excludeCaller: true, expiresIn: '2d' })
    holds<Same<typeof tx.method, 'transfer'>>()
    if (tx.args.to === tx.caller.id) return forbid('SELF_TRANSFER')
    // @ts-expect-error settings differ between members
    if (ctx.settings) return approve()
    if (tx.args.amount > (ctx.table(token, 'balances').get(tx.args.to) ?? 0n)) return members('member-1', 'member-2')
  },
  vote: (ctx, tx) => (ctx.settings.blocked?.includes(tx.args.to) ? reject('blocked') : approve()),
})

const shop = contract({
  name: 'shop',
  state: {
    items: table(t.object({ owner: t.user(), size: t.optional(t.enum('s', 'l')) }), {
      key: t.string(),
      open: true,
      indexes: { owner: 'owner' },
    }),
    staff: set(),
  },
  events: { Sold: t.object({ price: t.bigint() }) },
  init: (ctx) => ctx.state.staff.add(ctx.caller.id),
  methods: {
    buy: method(
      {},
      (ctx) => {
        const row = ctx.state.items.by('owner').scan().rows[0]!
        holds<Same<typeof row, { key: string; value: { owner: string; size?: 's' | 'l' | undefined } }>>()
        // @ts-expect-error there is no such index
        ctx.state.items.by('size')
        // @ts-expect-error there is no such event
        ctx.emit('Bought', { price: 1n })
        // @ts-expect-error the amount is a bigint
        ctx.call(token, 'transfer', { to: row.value.owner, amount: 1 })
        ctx.emit('Sold', { price: ctx.call(token, 'transfer', { to: row.value.owner, amount: 1n }) })
      },
      { allow: (ctx) => ctx.state.staff.has(ctx.caller.id) },
    ),
  },
  queries: {
    // @ts-expect-error a query cannot write
    clear: query({}, (ctx) => ctx.state.items.delete('a')),
  },
})

policy({
  name: 'shop-rules',
  governs: [shop],
  require: (_, tx) => (tx.method === '$transaction' ? forbid('READ_ONLY') : void (tx.method satisfies 'buy')),
})

policy({
  name: 'several',
  governs: [token, shop, 'by-name'],
  vote(_, tx) {
    holds<Same<typeof tx.contract, 'token' | 'shop' | 'by-name'>>()
    if (tx.contract === 'shop') holds<Same<typeof tx.method, 'buy' | '$transaction'>>()
    if (tx.contract === 'by-name') holds<Same<typeof tx.method, string>>()
    if (tx.contract === 'token' && tx.method === 'transfer') holds<Same<typeof tx.args.amount, bigint>>()
    return approve()
  },
})

defineVoter({
  governs: [token, shop],
  check(tx) {
    if (tx.contract === 'token') holds<Same<typeof tx.method, 'mint' | 'transfer'>>()
    if (tx.method === 'mint') holds<Same<typeof tx.args.amount, bigint>>()
    return approve()
  },
})

const address = t.optional(t.object({ city: t.string(), lines: t.array(t.string()) }))
const trade = t.object({ cents: t.bigint(), currency: t.enum('EUR', 'USD'), address })

contract({
  name: 'register',
  state: {
    untyped: table(trade, { upgrade: (row, fromVersion) => (fromVersion < 2 ? { ...row, currency: 'EUR' } : row) }),
    typed: table(trade, {
      key: t.int(),
      previous: t.object({ cents: t.int() }),
      indexes: { city: 'address.city', both: { on: ['currency', 'address.city'], unique: true } },
      upgrade(row, from, key) {
        holds<Same<[typeof row, typeof key], [{ cents: number }, number]>>()
        return { cents: BigInt(row.cents + from + key), currency: 'EUR', address: { city: '', lines: ['a'] } }
      },
    }),
    spread: table(trade, {
      previous: t.object({ cents: t.bigint() }),
      upgrade: (row) => ({ ...row, currency: 'EUR' }),
    }),
    // @ts-expect-error the new row lacks a field
    short: table(trade, { previous: t.bigint(), upgrade: (cents) => ({ cents }) }),
    // @ts-expect-error no such field
    misspelt: table(trade, { indexes: { town: 'address.town' } }),
  },
  methods: {
    pay: method({}, (ctx) => {
      const left = ctx.self.call(token, 'transfer', { to: ctx.self.id, amount: 1n })
      holds<Same<typeof left, bigint>>()
      holds<Same<ReturnType<typeof ctx.state.typed.get>, Infer<typeof trade> | undefined>>()
      return ctx.cancel(ctx.schedule(ctx.now + 1000, 'pay', { left }))
    }),
  },
})
