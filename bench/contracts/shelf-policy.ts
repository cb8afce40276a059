import { approve, policy } from 'psephos/contract'

export default policy({ name: 'shelf-policy', governs: ['shelf'], vote: () => approve() })
