import { contract, method, query, t, table } from 'psephos/contract'

const guestsOf = ({ bookings }, room) =>
  (room === 'indexed' ? bookings.by('room').scan({ prefix: room }) : bookings.scan({ prefix: [room] })).rows

export default contract({
  name: 'rooms',
  state: { bookings: table(t.object({ room: t.string() }), { indexes: { room: 'room' } }) },
  methods: {
    book: method({ room: t.string() }, (ctx, { room }) => {
      const isFree = guestsOf(ctx.state, room).length < 10
      if (isFree) ctx.state.bookings.put([room, ctx.id], { room })
      return isFree
    }),
  },
  queries: { booked: query({ room: t.string() }, (ctx, { room }) => guestsOf(ctx.state, room).length) },
})
