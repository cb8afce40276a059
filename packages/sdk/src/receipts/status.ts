import { hashIdempotencyKey, isHome, keyOf, timeOf, type Hex } from '@psephos/core'
import { explainAbort, type CommitEvidence, type Impasse } from '@psephos/protocol'
import { dropped, reasonsIn, rejected } from '../calls/errors.js'
import type { WaitOptions } from '../calls/types.js'
import { checkOptions } from '../calls/values.js'
import type { Caller, Wait } from '../connection/caller.js'
import { shardOf } from '../connection/shard.js'
import { invalidArgument, PsephosError } from '../error.js'
import { sealedThrough } from '../past/head.js'
import { briefly } from '../shards/patience.js'
import { viewCertificate } from './certificate.js'
import { conclude } from './conclusion.js'
import { inquire, type Finding, type Question, type Report } from './inquiry.js'
import { resultOf } from './outcome.js'
import { followProposal } from './parked.js'
import { lacksVotes, proofOf, type Proof } from './proof.js'
import { checkAbort } from './rejection.js'
import type { Receipt } from './receipt.js'

/** An id; an id with its deadline and shard, as an `OUTCOME_UNKNOWN` error has them; or one of your own idempotency keys. */
export type Subject = string | { id?: string; deadline?: number; shard?: string } | { idempotencyKey: string }

export interface Status {
  /** `unknown`: no member has it now, and without its deadline no one can say that it will never arrive. See also `unreached`. */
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
  /** For a spanning transaction, the shards whose parts you may not see. `result` and `receipt` leave those out. */
  readonly hidden?: readonly string[]
  /** The shards that could not answer. Their parts are left out too; or for `unknown`, it may have committed in one. */
  readonly unreached?: readonly string[]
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

const gathering = () => import('../shards/gather.js')

export async function status(caller: Caller, subject: Subject, options: WaitOptions): Promise<Status> {
  checkOptions(options, ['timeoutMs', 'signal'])
  const question = questionOf(subject)
  const { deadline, shard } = Object(subject) as { deadline?: number; shard?: string }
  // One given in seconds would be long past, and so make anything look dropped.
  if (deadline !== undefined && !(deadline >= caller.connection.client.genesis.timeMs)) {
    throw invalidArgument('deadline', "expected an OUTCOME_UNKNOWN error's deadline, in milliseconds since 1970")
  }
  const wait = caller.wait(options)
  const asked = shard === undefined ? caller : shardOf(caller, shard)
  await asked.connect(wait)
  const here = await statusIn(asked, question, wait, deadline)
  // An idempotency key may mean another transaction in another shard, and an id cannot.
  if (question.type !== 'id' || shard !== undefined || asked.connection.uncommitted.get(question.id)) return here
  const isOver = deadline !== undefined && here.state === 'dropped'
  if (!isOver && here.state !== (deadline === undefined ? 'unknown' : 'pending')) return here
  return (await statusElsewhere(caller, question.id, wait, deadline, isOver)) ?? here
}

/**
 * A batch may have been a local transaction in another shard.
 * @param isOver It can no longer commit in `own`'s. Then no answer means that it cannot in any other.
 */
async function statusElsewhere(
  own: Caller,
  id: Hex,
  wait: Wait,
  deadline: number | undefined,
  isOver: boolean,
): Promise<Status | undefined> {
  const question = { type: 'id', id } as const
  const { othersOf, search } = await gathering()
  const sender = [...othersOf(own).values()].find(({ connection }) => connection.uncommitted.get(id))
  if (sender) return statusIn(sender, question, wait, deadline)
  const { findings, unreached } = await search(own, id, wait, isOver)
  for (const { caller, finding } of findings) if ('evidence' in finding) return statusOfCommit(caller, finding, wait)
  const statusesBy = (deadlineUs?: number): Status[] =>
    findings.flatMap(({ caller, finding }) =>
      'reports' in finding ? statusOfReports(caller, question, finding.reports, deadlineUs) : [],
    )
  const known = statusesBy().find(({ state }) => state !== 'unknown')
  if (known || !isOver) return known
  if (unreached.length > 0) return { state: 'unknown', id, unreached }
  // It can still arrive in a shard that has yet to seal its deadline.
  return statusesBy(deadline! * 1000).find(({ state }) => state !== 'dropped')
}

async function statusIn(caller: Caller, question: Question, wait: Wait, deadline?: number): Promise<Status> {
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
  return statusOfCommit(caller, finding, wait)
}

async function statusOfCommit(
  caller: Caller,
  { id, evidence }: Extract<Finding, { id: Hex }>,
  wait: Wait,
): Promise<Status> {
  const { receipt, inclusion } = evidence
  if (receipt.intent.parts) return statusOfParts(caller, id, evidence, wait)
  const isParked = receipt.opening.outcome.type === 'proposed'
  const conclusion = isParked ? await followProposal(caller, id, receipt, wait) : conclude(caller, id, receipt)
  const place = { id, ...(inclusion && { height: inclusion.block.header.height }), ...(isParked && { proposalId: id }) }
  if (conclusion.error) return { ...conclusion, ...place }
  const state = inclusion && !isParked ? 'sealed' : 'committed'
  return { ...conclusion, state, ...place, result: conclusion.receipt.result }
}

async function statusOfParts(own: Caller, id: Hex, found: CommitEvidence, wait: Wait): Promise<Status> {
  const { gather, spanningReceipt } = await gathering()
  const { shown, ...missing } = await gather(own, found, wait, (caller) => partIn(caller, id, found, wait))
  const receipt = spanningReceipt(
    id,
    shown.map(({ evidence, ...part }) => ({ ...part, receipt: evidence.receipt })),
  )
  const height = found.inclusion?.block.header.height
  const place = height === undefined ? ({ state: 'committed' } as const) : ({ state: 'sealed', height } as const)
  return { ...place, id, receipt, result: receipt.result, ...missing }
}

/** For a transaction that is known to have committed, at the time that `known` shows. */
async function sealedIn(caller: Caller, id: Hex, known: CommitEvidence, wait: Wait): Promise<CommitEvidence> {
  await sealedThrough(caller, timeOf(known.receipt.certificate.attempt), wait)
  return ((await inquire(caller, { type: 'id', id }, wait, true)) as { evidence: CommitEvidence }).evidence
}

/** Another shard's part has committed, though this one may have yet to hear so. */
async function partIn(caller: Caller, id: Hex, known: CommitEvidence, wait: Wait): Promise<CommitEvidence> {
  const finding = await inquire(caller, { type: 'id', id }, briefly(caller, wait))
  return 'evidence' in finding ? finding.evidence : sealedIn(caller, id, known, wait)
}

export async function proof(own: Caller, given: string, options: ProofOptions): Promise<Proof> {
  checkOptions(options, ['sealed', 'timeoutMs', 'signal'])
  const id = checkId(given)
  const wait = own.wait(options)

  /** A guest's part must be sealed, so that its own shard's genesis is enough to check it. */
  function provable(caller: Caller, evidence: CommitEvidence): CommitEvidence | Promise<CommitEvidence> {
    const { client, network } = caller.connection
    const needsSeal =
      options.sealed || !isHome(evidence.receipt.certificate.attempt, network) || lacksVotes(evidence, client.epochs)
    return needsSeal && !evidence.inclusion ? sealedIn(caller, id, evidence, wait) : evidence
  }
  const written = ({ connection: { client } }: Caller, evidence: CommitEvidence): Proof =>
    proofOf(id, evidence, client.genesis, client.epochs)

  async function proofIn(caller: Caller, found: CommitEvidence): Promise<Proof> {
    const evidence = await provable(caller, found)
    if (!evidence.receipt.intent.parts) return written(caller, evidence)
    const { shown, unreached } = await (
      await gathering()
    ).gather(caller, evidence, wait, async (other) => provable(other, await partIn(other, id, evidence, wait)))
    const parts = shown.flatMap((part) => (part.caller === caller ? [] : written(part.caller, part.evidence).evidence))
    return { ...written(caller, evidence), parts, ...(unreached.length > 0 && { unreached }) }
  }
  const here = await inquire(own, { type: 'id', id }, wait)
  if ('evidence' in here) return proofIn(own, here.evidence)
  const { findings, unreached } = await (await gathering()).search(own, id, wait, true)
  for (const { caller, finding } of findings) if ('evidence' in finding) return proofIn(caller, finding.evidence)
  const doubt = unreached.length > 0 ? `, unless in ${unreached.join(' or ')}, which could not be reached` : ''
  throw new PsephosError('NOT_FOUND', `${id} has not committed${doubt}: ask for its status`, { id })
}
