import { approve, policy } from 'psephos/contract'

export default policy({ name: 'wholesale-policy', governs: ['wholesale'], vote: () => approve() })
