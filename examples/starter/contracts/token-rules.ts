import { approvals, approve, forbid, policy, reject, t } from 'psephos/contract'
import token from './token.js'

export default policy({
  name: 'token-rules',
  governs: [token],
  settings: { blocked: t.optional(t.array(t.user())) },

  // Law: every node gives the same answer. A mint waits for officers of two members.
  require(ctx, tx) {
    if (tx.method === 'mint') return approvals({ role: 'officer', count: 2, excludeCaller: true, expiresIn: '2d' })
    if (tx.args.to === tx.caller.id) return forbid('SELF_TRANSFER')
  },

  // Opinion: each member votes by its own settings, which `psephos settings set` changes.
  vote(ctx, tx) {
    return ctx.settings.blocked?.includes(tx.args.to) ? reject('recipient is on our block list') : approve()
  },
})
