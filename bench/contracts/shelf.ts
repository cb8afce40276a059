import { contract, fail, method, query, t, table } from 'psephos/contract'

const key = t.int({ min: 0 })

/** Values of any size, for timing each operation of the SDK. */
export default contract({
  name: 'shelf',
  state: {
    texts: table(t.string(), { key, open: true, read: 'everyone' }),
    rows: table(t.int(), { key, open: true, read: 'everyone' }),
  },
  events: { Put: t.object({ key }) },
  methods: {
    put: method({ key, text: t.string() }, (ctx, { key, text }) => {
      ctx.state.texts.put(key, text)
      ctx.emit('Put', { key })
    }),
    fill: method({ count: key }, (ctx, { count }) => {
      for (let key = 0; key < count; key++) ctx.state.rows.put(key, key)
    }),
    refuse: method({}, () => fail('REFUSED')),
  },
  queries: {
    get: query({ key }, (ctx, { key }) => ctx.state.texts.get(key)),
    page: query({}, (ctx) => ctx.state.rows.scan({ limit: 1000 }).rows),
  },
})
