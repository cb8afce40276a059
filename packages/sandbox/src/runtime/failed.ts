import { InvalidValue, UNDEFINED_TEXT, type Outcome } from '@psephos/core'
import type { Location } from '../engine/index.js'
import { RUNTIME_LIMITS } from './limits.js'

export type FailedOutcome = Extract<Outcome, { type: 'failed' }>

const FILE_LENGTH = 200

export function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…` : text
}

/** Unwinds to the executor, which rolls back and gives this as the outcome. */
export class Failed extends Error {
  readonly outcome: FailedOutcome
  /** The authors' frames that it has unwound so far, innermost first. */
  frames: readonly string[] = []
  /** In a batch, names the call that it ended. */
  call = ''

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

  unwinds(contract: string, frames: readonly Location[]): this {
    const shown = frames.map(({ file, line, column }) => `${contract} (${clip(file, FILE_LENGTH)}:${line}:${column})`)
    this.frames = [...this.frames, ...shown].slice(0, RUNTIME_LIMITS.stackFrames)
    return this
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

/** As `outcomeOf`, for the caller: with the call that failed, and a stack if it says more than the message's one place. */
export function reportOf(error: unknown): FailedOutcome {
  const outcome = outcomeOf(error)
  if (!(error instanceof Failed)) return outcome
  const frames = error.frames.length > 1 ? error.frames : []
  return { ...outcome, message: [error.call + outcome.message, ...frames].join('\n    at ') }
}

export function listed(names: Iterable<string>): string {
  return [...names].join(', ') || 'none'
}
