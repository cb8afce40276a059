/** Failures as RFC 9457 problem details. */
import { STATUS_CODES } from 'node:http'
import { InvalidValue, toPlainJson } from '@psephos/core'
import { PsephosError, type ErrorCode } from '@psephos/sdk'
import type { FastifyError, FastifyReply } from 'fastify'
import { SERVE_LIMITS } from './limits.js'

export const PROBLEM_TYPE = 'application/problem+json'

/** None is a success, `NEEDS_APPROVAL` included: a client that looks only at the status must not take it for one. */
export const STATUS_OF: Record<ErrorCode, number> = {
  INVALID_ARGUMENT: 400,
  INVALID_PROOF: 400,
  UNAUTHORIZED: 403,
  NOT_FOUND: 404,
  NEEDS_APPROVAL: 409,
  CURSOR_EXPIRED: 410,
  CONTRACT_FAILED: 422,
  POLICY_REJECTED: 422,
  IDEMPOTENCY_MISMATCH: 422,
  LIMIT_EXCEEDED: 422,
  RATE_LIMITED: 429,
  INVALID_FILE: 500,
  SIGNER_FAILED: 500,
  POLICY_UNAVAILABLE: 503,
  UNAVAILABLE: 503,
  DROPPED: 503,
  OUTCOME_UNKNOWN: 504,
}

/** A failure whose status is more exact than its code's. */
export class Refusal extends PsephosError {
  constructor(
    readonly status: number,
    code: ErrorCode,
    message: string,
  ) {
    super(code, message)
  }
}

export interface Problem {
  status: number
  title: string
  detail: string
  code: ErrorCode
  retryAfterMs?: number
}

/** Undefined for a fault of this program's own. */
export function explain(error: unknown): PsephosError | undefined {
  if (error instanceof PsephosError) return error
  if (error instanceof InvalidValue) return new PsephosError('INVALID_ARGUMENT', error.message, { path: error.path })
  const { statusCode = 500, message } = Object(error) as FastifyError
  if (statusCode === 413) {
    return new Refusal(413, 'LIMIT_EXCEEDED', `a body may have ${SERVE_LIMITS.bodyBytes} bytes: send less at once`)
  }
  return statusCode < 500 ? new Refusal(statusCode, 'INVALID_ARGUMENT', message) : undefined
}

export function problemOf(error: PsephosError): Problem {
  const status = error instanceof Refusal ? error.status : STATUS_OF[error.code]
  const fields = toPlainJson({ ...error, name: undefined, certificate: error.certificate }) as object
  return { title: STATUS_CODES[status]!, status, code: error.code, detail: error.message, ...fields }
}

export function sendProblem(reply: FastifyReply, error: PsephosError): FastifyReply {
  const problem = problemOf(error)
  if (problem.status === 401) void reply.header('www-authenticate', 'Bearer')
  if (problem.retryAfterMs) void reply.header('retry-after', Math.ceil(problem.retryAfterMs / 1000))
  return reply.code(problem.status).type(PROBLEM_TYPE).send(JSON.stringify(problem))
}
