import { approvals, approve, members, policy, reject, t } from 'psephos/contract'
import vault from './vault.js'

export default policy({
  name: 'vault-rules',
  governs: [vault],
  settings: { blocked: t.optional(t.array(t.user())) },
  require(_, tx) {
    if (tx.method === 'release') return approvals({ role: 'officer', count: 1 })
    if (tx.method === 'needsSixth') return members('member-6')
  },
  vote(ctx, tx) {
    return tx.method === 'pay' && ctx.settings.blocked?.includes(tx.args.to) ? reject('blocked here') : approve()
  },
})
