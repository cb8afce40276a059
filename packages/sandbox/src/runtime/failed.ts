import { InvalidValue, UNDEFINED_TEXT, type Outcome } from '@psephos/core'
import { RUNTIME_LIMITS } from './limits.js'

export type FailedOutcome = Extract<Outcome, { type: 'failed' }>

export function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…` : text
}

/** Unwinds to the executor, which rolls back and gives this as the outcome. */
export class Failed extends Error {
  readonly outcome: FailedOutcome

  constructor(kind: FailedOutcome['kind'], reason: string, message: string, data = UNDEFINED_TEXT) {
    const isTooLong = data.length > RUNTIME_LIMITS.failureDataLength
    const note = isTooLong ? `; its data is left out, being over ${RUNTIME_LIMITS.failureDataLength} characters` : ''
    super(clip(message, RUNTIME_LIMITS.messageLength - note.length) + note)
    this.outcome = {
      type: 'failed',
      kind,
      reason: clip(reason, RUNTIME_LIMITS.reasonLength),
      message: this.message,
      data: isTooLong ? UNDEFINED_TEXT : data,
    }
  }
}

export function refusal(reason: string, message: string): Failed {
  return new Failed('contract', reason, message)
}

export function overLimit(reason: string, message: string): Failed {
  return new Failed('limit', reason, message)
}

/** The outcome that an error stands for. Anything else, a `Suspension` above all, is thrown on untouched. */
export function outcomeOf(error: unknown): FailedOutcome {
  if (error instanceof Failed) return error.outcome
  if (error instanceof InvalidValue) return refusal('INVALID_VALUE', error.message).outcome
  throw error
}

export function listed(names: Iterable<string>): string {
  return [...names].join(', ') || 'none'
}
