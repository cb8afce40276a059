import { fourEyes } from 'psephos/policies'
import settlement from './settlement.js'

// A large payment waits for a second treasurer of the paying bank.
export default fourEyes({
  governs: [settlement],
  role: 'treasurer',
  when: (tx) => tx.args.amount > 100_000n,
  expiresIn: '8h',
})
