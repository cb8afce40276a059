import { approve, policy, reject, t } from 'psephos/contract'
import transfers from './transfers.js'

export default policy({
  name: 'transfers-policy',
  governs: [transfers],
  settings: { minimum: t.optional(t.bigint()) },
  vote(ctx, tx) {
    const isSmall = tx.method === 'transfer' && tx.args.amount < (ctx.settings.minimum ?? 0n)
    return isSmall ? reject('the amount is below our minimum') : approve()
  },
})
