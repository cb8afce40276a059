import { hashIdempotencyKey, keyOf, timeOf, type Hex } from '@psephos/core'
import { explainAbort, type Impasse } from '@psephos/protocol'
import { dropped, reasonsIn, rejected } from '../calls/errors.js'
import type { WaitOptions } from '../calls/types.js'
import { checkOptions } from '../calls/values.js'
import type { Caller } from '../connection/caller.js'
import { invalidArgument, PsephosError } from '../error.js'
import { sealedThrough } from '../past/head.js'
import { viewCertificate } from './certificate.js'
import { conclude, followProposal } from './conclusion.js'
import { inquire, type Question, type Report } from './inquiry.js'
import { resultOf } from './outcome.js'
import { lacksVotes, proofOf, type Proof } from './proof.js'
import { checkAbort } from './rejection.js'
import type { Receipt } from './receipt.js'

/** An id; an id with its deadline, as an `OUTCOME_UNKNOWN` error has them; or one of your own idempotency keys. */
export type Subject = string | { id?: string; deadline?: number } | { idempotencyKey: string }

export interface Status {
  /** `unknown`: no member has it now, and without its deadline no one can say that it will never arrive. */
  readonly state:
    'unknown' | 'pending' | 'applicable' | 'proposed' | 'committed' | 'sealed' | 'failed' | 'rejected' | 'dropped'
  readonly id?: string
  /** Once applicable. It is final once committed. */
  readonly result?: unknown
  readonly receipt?: Receipt
  /** For `proposed`, `failed`, `rejected` and `dropped`: the error that the call throws. */
  readonly error?: PsephosError
  /** Its block, once sealed. */
  readonly height?: number
  /** If it was parked for approval. `receipt.certificate` and `height` are then those of the parking. */
  readonly proposalId?: string
}

export interface ProofOptions extends WaitOptions {
  /** Waits for its block, so that the proof also shows its place in the ledger. */
  sealed?: boolean
}

function checkId(id: unknown): Hex {
  if (typeof id === 'string' && /^[0-9a-f]{64}$/i.test(id.trim())) return id.trim().toLowerCase()
  throw invalidArgument('id', "expected a transaction's id, which is 64 hex digits")
}

function questionOf(subject: Subject): Question {
  const { id = subject, idempotencyKey } = Object(subject) as { id?: string; idempotencyKey?: string }
  if (typeof idempotencyKey === 'string') return { type: 'idempotency', hash: hashIdempotencyKey(idempotencyKey) }
  return { type: 'id', id: checkId(id) }
}

/** The value that at least so many gave. */
function agreed<T>(values: (T | null)[], atLeast: number): T | undefined {
  const texts = values.map((value) => JSON.stringify(value))
  return values.find((value, at) => value !== null && texts.filter((text) => text === texts[at]).length >= atLeast)!
}

/** The error for a transaction that can no longer commit. */
function endOf({ connection }: Caller, id: Hex, reports: Report[]): PsephosError {
  const { epochs } = connection.client
  let impasse: Impasse | undefined
  for (const { rejection } of reports) {
    const committee = rejection && checkAbort(id, rejection, epochs)
    if (!committee) continue
    const cause = explainAbort(rejection.votes, committee)
    if (cause.type === 'retry') impasse ??= cause.impasse
    if (cause.type !== 'rejected') continue
    const certificate = viewCertificate(rejection, committee)
    return rejected(reasonsIn(certificate), { id, certificate })
  }
  return dropped(id, undefined, impasse)
}

function ended(id: Hex, error: PsephosError): Status {
  return { state: error.code === 'POLICY_REJECTED' ? 'rejected' : 'dropped', id, error }
}

function statusOfReports(caller: Caller, question: Question, reports: Report[], knownDeadlineUs?: number): Status {
  const { commit, oneCorrect } = caller.connection.client.epochs.current.quorums
  const said = <Name extends keyof Report>(name: Name): Report[Name][] => reports.map((report) => report[name])
  const id = question.type === 'id' ? question.id : agreed(said('id'), oneCorrect)
  const deadlineUs = agreed(said('deadlineUs'), oneCorrect) ?? knownDeadlineUs ?? Infinity
  if (question.type === 'id' && said('sealedUs').filter((sealedUs) => sealedUs >= deadlineUs).length >= oneCorrect) {
    return ended(question.id, endOf(caller, question.id, reports))
  }
  const outcome = agreed(said('prepared'), commit)?.outcome
  if (outcome?.type === 'returned') return { state: 'applicable', id, result: resultOf(outcome.results) }
  const isKnown = deadlineUs < Infinity || said('id').some((one) => one !== null)
  return { state: isKnown ? 'pending' : 'unknown', id }
}

export async function status(caller: Caller, subject: Subject, options: WaitOptions): Promise<Status> {
  checkOptions(options, ['timeoutMs', 'signal'])
  const question = questionOf(subject)
  const { deadline } = Object(subject) as { deadline?: number }
  // One given in seconds would be long past, and so make anything look dropped.
  if (deadline !== undefined && !(deadline >= caller.connection.client.genesis.timeMs)) {
    throw invalidArgument('deadline', "expected an OUTCOME_UNKNOWN error's deadline, in milliseconds since 1970")
  }
  const wait = caller.wait(options)
  const remembered = question.type === 'id' ? caller.connection.uncommitted.get(question.id) : undefined
  const own = remembered?.caller === keyOf(caller.signer) ? remembered : undefined
  // Only its own driver knows at once that a transaction will get no further attempt.
  if (question.type === 'id' && own && own.error.code !== 'OUTCOME_UNKNOWN') return ended(question.id, own.error)

  const finding = await inquire(caller, question, wait)
  if ('reports' in finding) {
    return statusOfReports(
      caller,
      question,
      finding.reports,
      own?.deadlineUs ?? (deadline ? deadline * 1000 : undefined),
    )
  }
  const { id, evidence } = finding
  const { receipt, inclusion } = evidence
  const isParked = receipt.opening.outcome.type === 'proposed'
  const conclusion = isParked ? await followProposal(caller, id, receipt, wait) : conclude(caller, id, receipt)
  const place = { id, ...(inclusion && { height: inclusion.block.header.height }), ...(isParked && { proposalId: id }) }
  if (conclusion.error) return { ...conclusion, ...place }
  const state = inclusion && !isParked ? 'sealed' : 'committed'
  return { ...conclusion, state, ...place, result: conclusion.receipt.result }
}

export async function proof(caller: Caller, given: string, options: ProofOptions): Promise<Proof> {
  checkOptions(options, ['sealed', 'timeoutMs', 'signal'])
  const question = { type: 'id', id: checkId(given) } as const
  const wait = caller.wait(options)
  let finding = await inquire(caller, question, wait)
  const { genesis, epochs } = caller.connection.client
  if (
    'evidence' in finding &&
    !finding.evidence.inclusion &&
    (options.sealed || lacksVotes(finding.evidence, epochs))
  ) {
    await sealedThrough(caller, timeOf(finding.evidence.receipt.certificate.attempt), wait)
    finding = await inquire(caller, question, wait, true)
  }
  const { id } = question
  if ('reports' in finding) throw new PsephosError('NOT_FOUND', `${id} has not committed: ask for its status`, { id })
  return proofOf(id, finding.evidence, genesis, epochs)
}
