import { members, policy } from 'psephos/contract'
import ruled from './ruled.js'

export default policy({
  name: 'ruled-policy',
  governs: [ruled],
  require: () => members('member-1', 'member-2'),
})
