import { approve, parties, policy, reject, t } from 'psephos/contract'
import bonds from './bonds.js'

// A trade needs the votes of both sides' banks, and each keeps a list of bonds that it may not deal in.
export default policy({
  name: 'dealing',
  governs: [bonds],
  settings: { restricted: t.optional(t.array(t.string())) },
  require: (_, tx) => (tx.method === 'settle' ? parties(tx.caller.id, tx.args.seller) : approve()),
  vote: (ctx, tx) =>
    tx.method === 'settle' && ctx.settings.restricted?.includes(tx.args.isin)
      ? reject(`${tx.args.isin} is on the restricted list`, { private: { reference: tx.args.reference } })
      : approve(),
})
