import { contract, counter, fail, method, query, t, table } from 'psephos/contract'

export default contract({
  name: 'vault',
  state: {
    balances: table(t.bigint(), { read: 'owner' }),
    notes: table(t.string(), { open: true }),
    seats: table(t.object({ room: t.string() }), { open: true, indexes: { room: 'room' } }),
    books: table(t.string()),
    desk: table(t.string(), { read: [{ role: 'clerk', member: 'member-2' }] }),
    prices: table(t.secret(t.bigint())),
    volume: counter(),
  },
  events: { Paid: t.object({ to: t.user(), amount: t.bigint() }), Whispered: t.string(), Tick: t.int() },
  init: (ctx) => ctx.state.books.put('founded', 'at genesis'),
  methods: {
    mint: method({ to: t.user(), amount: t.bigint() }, (ctx, { to, amount }) => {
      ctx.state.balances.put(to, (ctx.state.balances.get(to) ?? 0n) + amount)
    }),
    pay: method({ to: t.user(), amount: t.bigint({ min: 1n }) }, (ctx, { to, amount }) => {
      const { balances, volume } = ctx.state
      const held = balances.get(ctx.caller.id) ?? 0n
      if (held < amount) fail('INSUFFICIENT_FUNDS', { held })
      balances.put(ctx.caller.id, held - amount)
      balances.put(to, (balances.get(to) ?? 0n) + amount)
      volume.add('all', amount)
      ctx.emit('Paid', { to, amount })
      return held - amount
    }),
    write: method({ key: t.string(), text: t.optional(t.string()) }, (ctx, { key, text }) => {
      for (const rows of [ctx.state.books, ctx.state.desk, ctx.state.notes]) {
        if (text === undefined) rows.delete(key)
        else rows.put(key, text)
      }
      return text?.length
    }),
    whisper: method({ to: t.string(), text: t.string() }, (ctx, { to, text }) => {
      ctx.emit('Whispered', text, { to: [to] })
    }),
    tick: method({ from: t.int(), count: t.int() }, (ctx, { from, count }) => {
      for (let n = from; n < from + count; n++) ctx.emit('Tick', n)
    }),
    quote: method({ item: t.string(), price: t.secret(t.bigint()) }, (ctx, { item, price }) => {
      ctx.state.prices.put(item, price)
    }),
    measure: method({ text: t.string() }, (_, { text }) => text.length),
    release: method({ note: t.string() }, (_, { note }) => `released ${note}`),
    needsSixth: method({}, () => 'agreed'),
  },
  queries: {
    balance: query({ account: t.user() }, (ctx, { account }) => ctx.state.balances.get(account) ?? 0n),
    price: query({ item: t.string() }, (ctx, { item }) => ctx.state.prices.get(item)),
    page: query(
      { prefix: t.string(), limit: t.optional(t.int()), reverse: t.optional(t.boolean()) },
      (ctx, options) => ctx.state.notes.scan(options).rows,
    ),
    forClerks: query({}, () => 'clerical', { allow: [{ role: 'clerk', member: 'member-2' }] }),
    forListed: query({}, () => 'listed', { allow: (ctx) => ctx.state.books.has(ctx.caller.id) }),
  },
})
