import { approvals, approve, forbid, members, policy, reject, t, table } from 'psephos/contract'
import bazaar from './bazaar.js'

const ALLOWANCE = 100

export default policy({
  name: 'bazaar-rules',
  governs: [bazaar],
  state: { spent: table(t.int()) },
  settings: { dislikes: t.optional(t.array(t.string())) },
  require(ctx, tx) {
    if (tx.method !== 'open') return
    const { name, cost } = tx.args
    if (name.startsWith('parked')) return approvals({ role: 'officer', count: 1 })
    if (name.startsWith('ruled')) return members('member-5')
    if (!cost) return
    const spent = (ctx.state.spent.get(tx.caller.id) ?? 0) + cost
    if (spent > ALLOWANCE) return forbid('over the allowance')
    ctx.state.spent.put(tx.caller.id, spent)
  },
  vote(ctx, tx) {
    const isDisliked = tx.method === 'open' && ctx.settings.dislikes?.some((word) => tx.args.name.includes(word))
    return isDisliked ? reject(`reason-against-${tx.args.name}`) : approve()
  },
})
