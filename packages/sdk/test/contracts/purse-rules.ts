import { approve, policy, reject } from 'psephos/contract'

export default policy({
  name: 'purse-rules',
  governs: ['purse'],
  vote: (_, tx) => (tx.args?.name === 'blocked' ? reject('it is blocked') : approve()),
})
