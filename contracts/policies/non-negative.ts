import { forbid, policy, type Governed, type Policy } from 'psephos/contract'
import { refuseOthers, type Scope } from './scope.js'

export interface NonNegativeOptions<G extends Governed> extends Scope<G> {
  /** A table or counter of each governed contract. */
  table: string
  /** For rows that are objects, the field that holds the balance. */
  field?: string
}

/** No call may leave a balance below zero, whatever the contract's methods do, now or after an upgrade. */
export function nonNegative<const G extends Governed>(options: NonNegativeOptions<G>): Policy {
  const { name = 'non-negative', governs, table, field, ...others } = options
  refuseOthers('nonNegative', others)
  return policy({
    name,
    governs,
    require(ctx, tx) {
      // This fails if there is no such table, where the loop alone would check nothing.
      ctx.table(tx.contract as string, table)
      for (const write of tx.writes) {
        if (write.contract !== tx.contract || write.table !== table || write.kind === 'delete') continue
        // A credit cannot overdraw, and not reading its total keeps concurrent credits from conflicting.
        if (write.kind === 'add' && write.added! >= 0n) continue
        const balance: unknown = field === undefined ? write.after : write.after[field]
        if (typeof balance !== 'bigint' && typeof balance !== 'number') return forbid('NOT_A_BALANCE', { table, field })
        if (balance < 0) return forbid('NEGATIVE_BALANCE', { table, key: write.key })
      }
    },
  })
}
