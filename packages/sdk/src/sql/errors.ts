import { PsephosError } from '../error.js'

/** A statement that cannot be run, or a value that it cannot work with. */
export function badSql(problem: string, reason?: string): PsephosError {
  return new PsephosError('INVALID_ARGUMENT', problem, { reason })
}

export function unsupported(what: string, advice?: string): PsephosError {
  return badSql(`${what} is not supported${advice ? `: ${advice}` : ''}`)
}

export function overLimit(problem: string): PsephosError {
  return new PsephosError('LIMIT_EXCEEDED', problem)
}
