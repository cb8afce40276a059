import { approvals, approve, forbid, policy, reject } from 'psephos/contract'

export default policy({
  name: 'alarm-rules',
  governs: ['alarms'],
  require(_, { args }) {
    if (args.tag === 'forbidden') return forbid('QUIET')
    if (args.tag === 'loud') return approvals({ role: 'officer', member: 'member-1', expiresIn: '1d' })
    if (args.tag === 'watched') return approvals({ role: 'officer', excludeCaller: true })
  },
  vote: (_, { args, caller, scheduledBy }) =>
    args.tag === 'opposed' ? reject(`not ${caller.id} for ${scheduledBy}`) : approve(),
})
