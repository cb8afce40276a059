import { isPlainObject, LIMITS } from '@psephos/core'
import type { Opinion } from '@psephos/protocol'
import { clip } from '../failed.js'

export type Verdict = Exclude<Opinion, { verdict: 'pending' }>

/** This node's own log. What is written here goes to no other member. */
export interface Log {
  info(fields: object, message: string): void
  warn(fields: object, message: string): void
}

export const APPROVED: Verdict = { verdict: 'approve' }

export function rejected(reason: string): Verdict {
  return { verdict: 'reject', reason: clip(reason, LIMITS.reasonLength) }
}

/** Reads what a hook or voter returned. Only a plain approval approves. */
export function verdictOf(vote: unknown, source: string, id: string, log: Log): Verdict {
  if (isPlainObject(vote) && vote.kind === 'approve') return APPROVED
  if (!isPlainObject(vote) || vote.kind !== 'reject' || typeof vote.reason !== 'string') {
    return rejected(`${source} returned neither approve() nor reject(reason)`)
  }
  log.info({ id, source, reason: vote.reason, private: vote.private }, 'voted against a transaction')
  return rejected(vote.reason)
}
