import { approve, policy } from 'psephos/contract'

export default policy({ name: 'pad-rules', governs: ['pad'], vote: () => approve() })
