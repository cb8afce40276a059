import { approvals, approve, members, policy, reject } from 'psephos/contract'

export default policy({
  name: 'treasury',
  governs: ['token', 'notes'],
  require(_, tx) {
    if (tx.method === 'mint' && tx.args.amount === 5_000_000n)
      return approvals({ role: 'officer', count: 2, excludeCaller: true })
    if (tx.method === 'transfer' && tx.args.amount > 10_000n) return members('member-1', 'member-6')
  },
  vote(ctx, tx) {
    if (tx.method === 'dispute') return reject(tx.args.why)
    if (tx.method !== 'transfer') return approve()
    if (tx.args.to === 'dave@member-4' && ctx.member !== 'member-1')
      return reject('recipient has not completed onboarding')
    if (tx.args.amount >= 25_000n && ctx.member === 'member-4')
      return reject('amount is above our daily limit for this counterparty')
    return approve()
  },
})
