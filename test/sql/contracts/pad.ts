import { contract, t, table } from 'psephos/contract'

export default contract({
  name: 'pad',
  state: { notes: table(t.bigint(), { key: t.string(), open: true }), vault: table(t.int()) },
})
