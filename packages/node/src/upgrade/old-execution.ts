import { isBuiltIn, type Effects, type Transaction } from '@psephos/core'
import type { Difference } from '@psephos/protocol'

/** What the replica itself refuses, by checks of keys, values and indexes that execution version 2 changed. */
const CHANGED_CHECKS = /^(INVALID_|INDEX_|NOT_UNIQUE$)/

function metChangedRule({ outcome }: Effects): boolean {
  return outcome.type === 'failed' && (outcome.kind === 'limit' || CHANGED_CHECKS.test(outcome.reason))
}

/** Whether the fixes since execution version 1 account for a transaction of that version coming out differently. */
export function isChangedByFix({ attempt, effects }: Transaction, { repeated }: Difference): boolean {
  if (attempt.intent.calls.some(({ contract, method }) => isBuiltIn(contract) && method === 'upgrade')) return false
  return !repeated || repeated.outcome.type === 'failed' || metChangedRule(effects)
}
