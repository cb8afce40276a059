import { all, approvals, members, policy } from 'psephos/contract'

export default policy({
  name: 'slow-mint',
  governs: ['token'],
  require: (_, tx) => (tx.method === 'mint' ? all(approvals({ role: 'officer' }), members('member-5')) : undefined),
})
