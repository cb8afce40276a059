import { contract, method, t, table } from 'psephos/contract'

export default contract({
  name: 'edges',
  state: { rows: table(t.string(), { key: t.int() }) },
  methods: {
    fill: method({ from: t.int(), to: t.int() }, (ctx, { from, to }) => {
      for (let key = from; key < to; key++) ctx.state.rows.put(key, 'row')
    }),
    /** From the highest key down, so that no scan's rows are read ahead for the next. */
    scans: method({ count: t.int() }, (ctx, { count }) => {
      const starts = Array.from({ length: count }, (_, at) => 30 * (count - 1 - at))
      return starts.flatMap((from) => ctx.state.rows.scan({ from, to: from + 1 }).rows).length
    }),
    copy: method({ count: t.int() }, ({ state: { rows } }, { count }) => {
      for (let key = 0; key < count; key++) rows.put(-1 - key, rows.get(key) ?? '')
    }),
    repeat: method({ text: t.string(), count: t.int() }, (_, { text, count }) => text.repeat(count)),
    echo: method({ value: t.unknown() }, (_, { value }) => value),
  },
})
