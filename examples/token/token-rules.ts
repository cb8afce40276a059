import { approve, forbid, policy, reject, t } from 'psephos/contract'
import token from './token.js'

export default policy({
  name: 'token-rules',
  governs: [token],
  settings: { blocked: t.optional(t.array(t.user())) },

  // The consortium's law: the same answer on every replica.
  require(ctx, tx) {
    if (tx.method === 'mint' && !tx.caller.roles.includes('officer')) return forbid('OFFICERS_ONLY')
    if (tx.method === 'transfer' && tx.args.to === tx.caller.id) return forbid('SELF_TRANSFER')
  },

  // This member's opinion: ctx.settings is private to its node.
  vote(ctx, tx) {
    return ctx.settings.blocked?.includes(tx.args.to) ? reject('recipient is on our block list') : approve()
  },
})
