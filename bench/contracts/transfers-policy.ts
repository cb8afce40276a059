import { approve, policy, reject, t } from 'psephos/contract'
import transfers from './transfers.js'

export default policy({
  name: 'transfers-policy',
  governs: [transfers],
  settings: { limit: t.optional(t.bigint()) },
  vote(ctx, tx) {
    const isLarge = tx.method === 'transfer' && tx.args.amount > (ctx.settings.limit ?? 10_000n)
    return isLarge ? reject('the amount is above our limit') : approve()
  },
})
