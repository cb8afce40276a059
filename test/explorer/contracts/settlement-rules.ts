import { approvals, approve, policy, reject } from 'psephos/contract'

export default policy({
  name: 'settlement-rules',
  governs: ['settlement'],
  require(_, tx) {
    const count = tx.args.amount >= 1_000_000n ? 2 : 1
    if (tx.args.amount >= 100_000n)
      return approvals({ role: 'treasurer', member: 'member-1', count, excludeCaller: true })
  },
  vote(ctx, tx) {
    if (tx.args.to === 'mallory@member-1') return reject('the payee is sanctioned')
    const isBlocked = tx.args.to === 'oscar@member-1' && ['member-2', 'member-3'].includes(ctx.member)
    return isBlocked ? reject('the payee is on our block list') : approve()
  },
})
