import { approve, policy } from 'psephos/contract'

export default policy({ name: 'shapes-rules', governs: ['shapes'], vote: () => approve() })
