import { HIDDEN_KEY, LIMITS } from '@psephos/core'
import { encodeValue, parseStateKey } from '@psephos/core/values'
import type { Impasse, MessageOf } from '@psephos/protocol'
import { callIndexIn, PsephosError, type ErrorCode, type ErrorDetails } from '../error.js'
import { objectionsIn, type CertificateView } from '../receipts/certificate.js'

const CODES = new Map<string, ErrorCode>([
  ['unauthorized', 'UNAUTHORIZED'],
  ['invalid', 'INVALID_ARGUMENT'],
  ['limit', 'LIMIT_EXCEEDED'],
  ['pruned', 'CURSOR_EXPIRED'],
  ['busy', 'RATE_LIMITED'],
])
const BUSY_RETRY_MS = 250

/** What enough members gave as the reason for not running a request. */
export function errorOfAnswer(answer: { code: string; message: string; path: string }, id?: string): PsephosError {
  const { message, path } = answer
  if (answer.code === 'stale')
    return new PsephosError('DROPPED', message, { id, reason: 'STALE_READ', contendedKey: path })
  if (answer.code === 'unlinked') return new PsephosError('INVALID_ARGUMENT', message, { id, reason: 'UNLINKED' })
  const code = CODES.get(answer.code) ?? 'UNAVAILABLE'
  const retryAfterMs = code === 'RATE_LIMITED' ? BUSY_RETRY_MS : undefined
  // A limit that a replica meets before the contract does is named in the message alone.
  const reason = code === 'LIMIT_EXCEEDED' ? /^([A-Z_]+): /.exec(message)?.[1] : undefined
  return new PsephosError(code, message, {
    id,
    reason,
    retryAfterMs,
    callIndex: callIndexIn(message),
    path: code === 'INVALID_ARGUMENT' ? path : undefined,
  })
}

/** For a request that is known to have had no effect, if a member's refusal explains why. */
export function errorOfRefusal(refusal: MessageOf<'refused'> | undefined, id?: string): PsephosError | undefined {
  if (refusal?.why === 'signature') return signerFailed(new Error('members refuse its signature for its publicKey'), id)
  if (refusal?.why !== 'rate' && refusal?.why !== 'overloaded') return undefined
  return rateLimited(refusal.retryAfterMs, id, refusal.detail)
}

export function rateLimited(
  retryAfterMs: number,
  id?: string,
  detail = 'this user, or its member, is over a quota',
): PsephosError {
  return new PsephosError('RATE_LIMITED', `${detail}: try again in ${retryAfterMs} ms`, { id, retryAfterMs })
}

export function backlogged(id: string, waitMs: number): PsephosError {
  const message =
    'the call was not sent: this process has more calls waiting than the network can serve within its timeout. ' +
    'Start fewer at once, or give a longer timeoutMs'
  return new PsephosError('UNAVAILABLE', message, { id, retryAfterMs: waitMs || undefined })
}

export function unsendable(id: string): PsephosError {
  const message =
    'the call was not sent: the link to the network is too slow to carry its arguments within its timeout. ' +
    'Send less at once, or give a longer timeoutMs'
  return new PsephosError('UNAVAILABLE', message, { id })
}

export function signerFailed(cause: unknown, id?: string): PsephosError {
  const why = (cause as Error | undefined)?.message ?? String(cause)
  return new PsephosError('SIGNER_FAILED', `the signer failed: ${why}`, { id, cause })
}

export function tooLarge(length: number): PsephosError {
  const message = `the arguments come to ${length} characters, and the limit is ${LIMITS.argumentsLength}: send less at once`
  return new PsephosError('LIMIT_EXCEEDED', message)
}

export function reasonsIn(certificate: CertificateView): Record<string, string> {
  return Object.fromEntries(objectionsIn(certificate).map(({ member, reason }) => [member, reason]))
}

export function rejected(reasons: Record<string, string>, details: ErrorDetails): PsephosError {
  const said = Object.entries(reasons).map(([member, reason]) => `${member}: ${reason}`)
  return new PsephosError('POLICY_REJECTED', `members voted against it (${said.join('; ')})`, { ...details, reasons })
}

export function dropped(id: string, stateKey?: string, impasse?: Impasse): PsephosError {
  if (impasse?.reasons.length) {
    const said = impasse.reasons.map(({ member, reason }) => `${member}: ${reason}`).join('; ')
    const message =
      `the transaction did not commit, and never will: members objected (${said}), ` +
      `and without a vote from ${impasse.silent.join(', ')} too few approved`
    const reasons = Object.fromEntries(impasse.reasons.map(({ member, reason }) => [member, reason]))
    return new PsephosError('DROPPED', message, { id, reasons, members: impasse.silent })
  }
  const row = stateKey === HIDDEN_KEY ? undefined : rowNamed(stateKey)
  const why = stateKey ? `others kept using ${row ?? 'one of its rows'} until its deadline` : 'its deadline passed'
  const message = `the transaction did not commit, and never will: ${why}. Try again, with a longer timeoutMs`
  return new PsephosError('DROPPED', message, { id, contendedKey: row })
}

/** The key is one member's word, and may be anything. */
function rowNamed(stateKey: string | undefined): string | undefined {
  try {
    const row = stateKey === undefined ? undefined : parseStateKey(stateKey)
    return row ? `${row.contract}.${row.table} ${encodeValue(row.key)}` : stateKey
  } catch {
    return undefined
  }
}
