import { contract, counter, method, query, t, table, type Table } from 'psephos/contract'

const key = t.int({ min: 0 })

function increment(cells: Table<number, number>, key: number): number {
  const value = (cells.get(key) ?? 0) + 1
  cells.put(key, value)
  return value
}

/** Transactions that do next to nothing, so that only the keys they touch tell them apart. */
export default contract({
  name: 'cells',
  state: { cells: table(t.int(), { key }), notes: table(t.string(), { key }), tally: counter() },
  events: { Announced: t.object({ serial: t.int() }) },
  methods: {
    increment: method({ key }, (ctx, { key }) => increment(ctx.state.cells, key)),
    /** Reads and writes each of `keys`, and writes each of `blind` unread. */
    update: method({ keys: t.array(key), blind: t.array(key) }, (ctx, { keys, blind }) => {
      for (const key of blind) ctx.state.notes.put(key, ctx.id)
      return keys.map((key) => increment(ctx.state.cells, key))
    }),
    add: method({}, (ctx) => ctx.state.tally.add('all', 1)),
    announce: method({ serial: t.int() }, (ctx, { serial }) => ctx.emit('Announced', { serial })),
  },
  queries: {
    read: query({ keys: t.array(key) }, (ctx, { keys }) => keys.map((key) => ctx.state.cells.get(key) ?? 0)),
    page: query({ after: t.optional(key) }, (ctx, { after }) => ctx.state.cells.scan({ after, limit: 1000 })),
    tally: query({}, (ctx) => ctx.state.tally.get('all')),
  },
})
