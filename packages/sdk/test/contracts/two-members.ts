import { approvals, policy } from 'psephos/contract'

export default policy({
  name: 'two-members',
  governs: ['vault'],
  require: () => approvals({ role: 'clerk', count: 2 }),
})
