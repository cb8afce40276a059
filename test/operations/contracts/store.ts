import { contract, counter, fail, method, query, t, table } from 'psephos/contract'

export default contract({
  name: 'store',
  state: { rows: table(t.string()), notes: table(t.string()), calls: counter() },
  methods: {
    fill: method({ from: t.int(), count: t.int() }, (ctx, { from, count }) => {
      for (let key = from; key < from + count; key++) ctx.state.rows.put(key, `row ${key}`)
    }),
    /** It scans, so that executing it again needs the disk. */
    note: method({ key: t.string(), text: t.string() }, (ctx, { key, text }) => {
      if (text === 'refuse') fail('REFUSED', { key })
      if (text === '') ctx.state.notes.delete(key)
      else ctx.state.notes.put(key, text)
      ctx.state.calls.add('note', 1n)
      ctx.emit('Noted', { key })
      return ctx.state.notes.scan({}).rows.length
    }),
  },
  queries: {
    row: query({ key: t.int() }, (ctx, { key }) => ctx.state.rows.get(key)),
    read: query({ key: t.string() }, (ctx, { key }) => ctx.state.notes.get(key)),
    calls: query({}, (ctx) => ctx.state.calls.get('note')),
  },
})
