import { approve, contract, counter, method, policy, t, table } from 'psephos/contract'

export const books = contract({
  name: 'books',
  state: {
    amounts: table(t.object({ side: t.string(), amount: t.bigint() }), { key: t.int(), open: true }),
    byAmount: table(t.int(), { key: t.bigint(), open: true }),
    people: table(
      t.object({
        email: t.string(),
        age: t.optional(t.int({ min: 0 })),
        rate: t.optional(t.number()),
        active: t.optional(t.boolean()),
        photo: t.optional(t.bytes()),
        home: t.optional(t.object({ city: t.string(), rent: t.bigint() })),
        debts: t.optional(t.array(t.bigint())),
        pin: t.optional(t.secret(t.int())),
        Key: t.optional(t.string()),
      }),
      { key: t.string(), open: true, indexes: { email: { on: 'email', unique: true }, age: 'age', city: 'home.city' } },
    ),
    lines: table(t.object({ item: t.int() }), { key: t.tuple(t.int(), t.int()), open: true }),
    loose: table(t.unknown(), { open: true }),
    diary: table(t.string(), { open: true, read: 'owner' }),
    closed: table(t.int(), { read: 'everyone' }),
    hidden: table(t.int()),
    totals: counter({ read: 'everyone' }),
  },
  methods: {
    count: method({ name: t.string(), by: t.bigint() }, (ctx, { name, by }) => ctx.state.totals.add(name, by)),
  },
})

export const booksRules = policy({ name: 'books-rules', governs: ['books'], vote: () => approve() })
