import { approve, policy } from 'psephos/contract'

export default policy({
  name: 'errand-rules',
  governs: ['errand'],
  require(ctx, tx) {
    if (tx.method === 'run' && tx.args.approving) ctx.call('_proposals', 'approve', { id: tx.args.approving })
  },
  vote: () => approve(),
})
