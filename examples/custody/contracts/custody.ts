import { contract, fail, method, query, t, table } from 'psephos/contract'

const PAGE_ROWS = 100

const name = t.string({ min: 1, max: 80 })
const price = t.secret(t.bigint())
const after = t.optional(t.string())

export default contract({
  name: 'custody',
  state: {
    // Everyone may read a lot, and so its history. `price` is what its holder paid.
    lots: table(t.object({ product: name, holder: t.user(), price: t.optional(price) }), {
      key: name,
      indexes: { holder: 'holder', product: 'product' },
      read: 'everyone',
    }),
    // An offer never changes, so a buyer who accepts one by its id gets the price that they read.
    offers: table(t.object({ lot: name, seller: t.user(), buyer: t.user(), price }), {
      key: t.string(),
      indexes: { buyer: 'buyer', lot: { on: ['lot'], unique: true } },
    }),
  },

  methods: {
    register: method({ lot: name, product: name }, (ctx, { lot, product }) => {
      if (ctx.state.lots.has(lot)) fail('LOT_EXISTS', { lot })
      ctx.state.lots.put(lot, { product, holder: ctx.caller.id })
    }),

    offer: method({ lot: name, buyer: t.user(), price }, (ctx, { lot, buyer, price }) => {
      const seller = ctx.caller.id
      if (ctx.state.lots.get(lot)?.holder !== seller) fail('NOT_HOLDER', { lot })
      // A contract cannot read a secret, but it sees whom the secret names.
      if (!(seller in price.recipients && buyer in price.recipients)) fail('PRICE_MUST_NAME_BOTH')
      ctx.state.offers.put(ctx.id, { lot, seller, buyer, price })
      return ctx.id
    }),

    accept: method({ offer: t.string() }, (ctx, { offer }) => {
      const { lots, offers } = ctx.state
      const { lot, buyer, price } = offers.get(offer) ?? fail('NO_SUCH_OFFER')
      if (buyer !== ctx.caller.id) fail('NOT_BUYER')
      offers.delete(offer)
      lots.put(lot, { ...lots.get(lot)!, holder: buyer, price })
    }),

    cancel: method({ offer: t.string() }, (ctx, { offer }) => {
      const { seller, buyer } = ctx.state.offers.get(offer) ?? fail('NO_SUCH_OFFER')
      if (![seller, buyer].includes(ctx.caller.id)) fail('NOT_A_PARTY')
      ctx.state.offers.delete(offer)
    }),
  },

  queries: {
    heldBy: query({ holder: t.user(), after }, (ctx, { holder, after }) =>
      ctx.state.lots.by('holder').scan({ prefix: holder, after, limit: PAGE_ROWS }),
    ),
    lotsOf: query({ product: name, after }, (ctx, { product, after }) =>
      ctx.state.lots.by('product').scan({ prefix: product, after, limit: PAGE_ROWS }),
    ),
    offersToMe: query({ after }, (ctx, { after }) =>
      ctx.state.offers.by('buyer').scan({ prefix: ctx.caller.id, after, limit: PAGE_ROWS }),
    ),
  },
})
