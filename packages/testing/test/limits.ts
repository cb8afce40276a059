import { spendingLimit } from 'psephos/policies'

export default spendingLimit({ governs: ['token'], amount: (tx) => tx.args.amount, perCall: 10n })
