import { forbid, policy, t, table, type Governed, type Policy } from 'psephos/contract'
import { refuseOthers, type Picker, type Scope } from './scope.js'

export interface SpendingLimitOptions<G extends Governed> extends Scope<G> {
  amount: Picker<G, bigint>
  perCall?: bigint
  /** The most that one spender may spend in any span of `periodMs`. */
  perPeriod?: bigint
  /** A day by default. */
  periodMs?: number
  /** Whose limit a call counts against: by default, the caller's. */
  spender?: Picker<G, string>
}

const DAY_MS = 86_400_000
/** Spending is kept in this many slices of the period, so a row stays small however many calls there are. */
const SLICES = 24

/** Caps each call, and each spender's total over a sliding period. */
export function spendingLimit<const G extends Governed>(options: SpendingLimitOptions<G>): Policy {
  const {
    name = 'spending-limit',
    governs,
    amount,
    perCall,
    perPeriod,
    periodMs = DAY_MS,
    spender,
    ...others
  } = options
  refuseOthers('spendingLimit', others)
  if ((perCall ?? perPeriod) === undefined) throw new TypeError('spendingLimit needs perCall, perPeriod or both')
  if (!(periodMs > 0)) throw new TypeError("spendingLimit's periodMs is a number above 0")
  const sliceMs = Math.ceil(periodMs / SLICES)
  return policy({
    name,
    governs,
    state: { spent: table(t.array(t.object({ untilMs: t.int(), amount: t.bigint() })), { read: 'owner' }) },
    require(ctx, tx) {
      const spending = amount(tx)
      if (spending === undefined) return
      // A negative amount would win back some of the limit.
      if (spending < 0n) return forbid('NEGATIVE_AMOUNT')
      if (perCall !== undefined && spending > perCall) return forbid('OVER_CALL_LIMIT', { limit: perCall })
      if (perPeriod === undefined) return

      const who = spender?.(tx) ?? tx.caller.id
      const slices = (ctx.state.spent.get(who) ?? []).filter(({ untilMs }) => untilMs > ctx.now - periodMs)
      const left = slices.reduce((rest, slice) => rest - slice.amount, perPeriod)
      if (spending > left) return forbid('OVER_PERIOD_LIMIT', { limit: perPeriod, left })
      const untilMs = ctx.now - (ctx.now % sliceMs) + sliceMs
      const earlier = slices.at(-1)?.untilMs === untilMs ? slices.pop()!.amount : 0n
      ctx.state.spent.put(who, [...slices, { untilMs, amount: earlier + spending }])
    },
  })
}
