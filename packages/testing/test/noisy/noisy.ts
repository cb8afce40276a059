import { contract, method, query, t, table } from 'psephos/contract'

export default contract({
  name: 'noisy',
  state: { rows: table(t.int()) },
  init: () => console.log('init'),
  methods: {
    split: method({ share: t.int() }, (ctx, { share }) => {
      console.log('before', ctx.state.rows.scan().rows.length)
      ctx.call('inner', 'split', { share })
      console.log('after')
    }),
  },
  queries: { who: query({}, (ctx) => console.log(ctx.caller)) },
})
