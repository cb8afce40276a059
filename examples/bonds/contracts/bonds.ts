import { contract, fail, method, query, t, table, type Table } from 'psephos/contract'
import cash from './cash.js'

const name = t.string({ min: 1, max: 35 })
const positive = t.bigint({ min: 1n })
const terms = { isin: name, units: positive, price: positive }

function move(holdings: Table<bigint, [string, string]>, holder: string, isin: string, units: bigint): void {
  const held = holdings.get([holder, isin]) ?? 0n
  if (held + units < 0n) fail('TOO_FEW_UNITS', { isin, held })
  holdings.put([holder, isin], held + units)
}

/** In the dealers' shard, which the other members never see. */
export default contract({
  name: 'bonds',
  state: {
    bonds: table(t.object({ issuer: t.user(), coupon: name }), { key: name }),
    holdings: table(t.bigint(), { key: t.tuple(t.user(), name) }),
    offers: table(t.object({ buyer: t.user(), ...terms }), { key: t.tuple(t.user(), name) }),
  },
  events: { Settled: t.object({ seller: t.user(), buyer: t.user(), reference: name, ...terms, payment: t.string() }) },

  methods: {
    issue: method({ isin: name, coupon: name, units: positive }, (ctx, { isin, coupon, units }) => {
      if (ctx.state.bonds.has(isin)) fail('ALREADY_ISSUED', { isin })
      ctx.state.bonds.put(isin, { issuer: ctx.caller.id, coupon })
      move(ctx.state.holdings, ctx.caller.id, isin, units)
    }),

    /** Sets units aside for one buyer. `price` is for all of them. */
    offer: method({ reference: name, buyer: t.user(), ...terms }, (ctx, { reference, ...offer }) => {
      if (ctx.state.offers.has([ctx.caller.id, reference])) fail('REFERENCE_IN_USE', { reference })
      move(ctx.state.holdings, ctx.caller.id, offer.isin, -offer.units)
      ctx.state.offers.put([ctx.caller.id, reference], offer)
    }),

    withdraw: method({ reference: name }, (ctx, { reference }) => {
      const offer = ctx.state.offers.get([ctx.caller.id, reference]) ?? fail('NO_SUCH_OFFER', { reference })
      ctx.state.offers.delete([ctx.caller.id, reference])
      move(ctx.state.holdings, ctx.caller.id, offer.isin, offer.units)
    }),

    /** The buyer states the terms again, so a seller cannot change an offer under it. */
    settle: method({ seller: t.user(), reference: name, ...terms }, (ctx, trade) => {
      const { seller, reference, isin, units, price } = trade
      const buyer = ctx.caller.id
      const offer = ctx.state.offers.get([seller, reference])
      if (offer?.buyer !== buyer) fail('NO_SUCH_OFFER', { reference })
      if (offer.isin !== isin || offer.units !== units || offer.price !== price) fail('TERMS_DIFFER', offer)

      const payment = ctx.claim('main', cash, 'pay', { to: seller, amount: price })
      ctx.state.offers.delete([seller, reference])
      move(ctx.state.holdings, buyer, isin, units)
      ctx.emit('Settled', { ...trade, buyer, payment: payment.id }, { to: [seller, buyer] })
    }),
  },

  queries: { held: query({ isin: name }, (ctx, { isin }) => ctx.state.holdings.get([ctx.caller.id, isin]) ?? 0n) },
})
