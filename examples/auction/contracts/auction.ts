import { contract, fail, method, query, t, table } from 'psephos/contract'
import { sealOf } from '../seal.js'
import coin from './coin.js'

const MAX_BIDDERS = 500
const DAY_MS = 86_400_000

const auction = t.string({ max: 100 })
const span = t.int({ min: 1000, max: 30 * DAY_MS })
const winning = t.object({ bidder: t.user(), amount: t.bigint() })

export default contract({
  name: 'auction',
  state: {
    auctions: table(
      t.object({
        lot: t.string(),
        seller: t.user(),
        deposit: t.bigint(),
        bidsUntil: t.int(),
        closesAt: t.int(),
        closing: t.string(),
        best: t.optional(winning),
        isClosed: t.boolean(),
      }),
      { key: auction },
    ),
    /** One for each deposit that is held. */
    bids: table(t.object({ seal: t.string(), isRevealed: t.boolean() }), { key: t.tuple(auction, t.user()) }),
  },
  events: {
    Closed: t.object({ auction, best: t.optional(winning) }),
    Settled: t.object({ auction, bidder: t.user(), refund: t.bigint() }),
  },

  methods: {
    /** Every bidder leaves the same deposit, so it says nothing of a bid, and no bid may be above it. */
    open: method(
      { lot: t.string({ max: 200 }), deposit: t.bigint({ min: 1n }), biddingMs: span, revealingMs: span },
      (ctx, { lot, deposit, biddingMs, revealingMs }) => {
        const bidsUntil = ctx.now + biddingMs
        const closesAt = bidsUntil + revealingMs
        const closing = ctx.schedule(closesAt, 'close', { auction: ctx.id })
        const seller = ctx.caller.id
        ctx.state.auctions.put(ctx.id, { lot, seller, deposit, bidsUntil, closesAt, closing, isClosed: false })
        return { auction: ctx.id, bidsUntil, closesAt }
      },
    ),

    /** The seller may withdraw a lot that has no bids. */
    withdraw: method({ auction }, (ctx, { auction }) => {
      const { auctions, bids } = ctx.state
      const { seller, closing } = auctions.get(auction) ?? fail('UNKNOWN_AUCTION')
      if (seller !== ctx.caller.id) fail('NOT_THE_SELLER')
      if (bids.scan({ prefix: [auction], limit: 1 }).rows.length > 0) fail('HAS_BIDS')
      if (!ctx.cancel(closing)) fail('CLOSED')
      auctions.delete(auction)
    }),

    bid: method({ auction, seal: t.string({ min: 64, max: 64 }) }, (ctx, { auction, seal }) => {
      const { auctions, bids } = ctx.state
      const { deposit, bidsUntil } = auctions.get(auction) ?? fail('UNKNOWN_AUCTION')
      if (ctx.now >= bidsUntil) fail('BIDDING_OVER')
      if (!bids.has([auction, ctx.caller.id])) {
        if (bids.scan({ prefix: [auction] }).rows.length >= MAX_BIDDERS) fail('TOO_MANY_BIDDERS')
        ctx.call(coin, 'transfer', { to: ctx.self.id, amount: deposit })
      }
      bids.put([auction, ctx.caller.id], { seal, isRevealed: false })
    }),

    /** Of equal bids, the first to be revealed wins. */
    reveal: method({ auction, amount: t.bigint({ min: 1n }), salt: t.string({ max: 100 }) }, (ctx, bid) => {
      const { auctions, bids } = ctx.state
      const { auction, amount } = bid
      const bidder = ctx.caller.id
      const sale = auctions.get(auction) ?? fail('UNKNOWN_AUCTION')
      // A job is never early, but may be late. So the time decides, and not whether `close` has run.
      if (ctx.now < sale.bidsUntil || ctx.now >= sale.closesAt) fail('NOT_THE_TIME')
      const { seal } = bids.get([auction, bidder]) ?? fail('NO_BID')
      if (seal !== sealOf(bidder, bid)) fail('WRONG_SEAL')
      bids.put([auction, bidder], { seal, isRevealed: true })
      if (amount <= sale.deposit && amount > (sale.best?.amount ?? 0n))
        auctions.put(auction, { ...sale, best: { bidder, amount } })
    }),

    /** Each deposit gets a job of its own, so that one payment which a policy forbids holds up no other. */
    close: method(
      { auction },
      (ctx, { auction }) => {
        const { auctions, bids } = ctx.state
        const sale = auctions.get(auction)!
        auctions.put(auction, { ...sale, isClosed: true })
        for (const { key } of bids.scan({ prefix: [auction] }).rows)
          ctx.schedule(ctx.now, 'settle', { auction, bidder: key[1] })
        ctx.emit('Closed', { auction, best: sale.best })
      },
      { allow: 'self' },
    ),

    /** The seller gets the winning bid, and any deposit whose bid stayed sealed. If a job failed, anyone may call it. */
    settle: method({ auction, bidder: t.user() }, (ctx, { auction, bidder }) => {
      const { auctions, bids } = ctx.state
      const { seller, deposit, closesAt, best } = auctions.get(auction) ?? fail('UNKNOWN_AUCTION')
      if (ctx.now < closesAt) fail('NOT_THE_TIME')
      const bid = bids.get([auction, bidder])
      if (!bid) return
      bids.delete([auction, bidder])
      const owed = !bid.isRevealed ? deposit : best?.bidder === bidder ? best.amount : 0n
      if (owed > 0n) ctx.self.call(coin, 'transfer', { to: seller, amount: owed })
      if (owed < deposit) ctx.self.call(coin, 'transfer', { to: bidder, amount: deposit - owed })
      ctx.emit('Settled', { auction, bidder, refund: deposit - owed })
    }),
  },

  queries: {
    get: query({ auction }, (ctx, { auction }) => ctx.state.auctions.get(auction)),
    escrow: query({}, (ctx) => ctx.self.query(coin, 'balance', {})),
  },
})
