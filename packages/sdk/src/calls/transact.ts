import { epochOf, keyOf, type Call, type CommitReceipt, type Hex } from '@psephos/core'
import type { Client, TransactRequest, TransactResult } from '@psephos/protocol'
import type { Caller, Wait } from '../connection/caller.js'
import { invalidArgument, PsephosError } from '../error.js'
import { viewCertificate } from '../receipts/certificate.js'
import { conclude } from '../receipts/conclusion.js'
import { errorOfOutcome } from '../receipts/outcome.js'
import type { Receipt } from '../receipts/receipt.js'
import {
  backlogged,
  dropped,
  errorOfAnswer,
  errorOfRefusal,
  rateLimited,
  rejected,
  signerFailed,
  unsendable,
} from './errors.js'
import type { CallOptions, Submitted } from './types.js'
import { checkLength } from './values.js'

const IDEMPOTENCY_KEY_LENGTH = 1000

type Failure = Exclude<TransactResult, { type: 'committed' }>

/** What a transaction across shards adds. The caller that sends it is home's. */
export interface Span {
  request: Pick<TransactRequest<Client>, 'isDisclosed' | 'guests'>
  /** One for each part. */
  callers: readonly Caller[]
  receiptOf(id: Hex, receipts: readonly CommitReceipt[]): Receipt
  /** Adds which shard and which call it is about. */
  explain(error: PsephosError, result: Failure): void
}

interface Sending {
  span?: Span
  isBatch?: boolean
  onSent?(id: Hex): void
}

function check(calls: readonly Call[], { idempotencyKey: key }: CallOptions): void {
  if (key !== undefined && (typeof key !== 'string' || key === '' || key.length > IDEMPOTENCY_KEY_LENGTH)) {
    throw invalidArgument('idempotencyKey', `expected text of 1 to ${IDEMPOTENCY_KEY_LENGTH} characters`)
  }
  checkLength(calls)
}

export async function transact<Result>(
  caller: Caller,
  calls: readonly Call[],
  wait: Wait,
  options: CallOptions,
  { isBatch = false, onSent, span }: Sending = {},
): Promise<Receipt<Result>> {
  check(calls, options)
  if (!caller.isConnected) await caller.connect(wait)
  const { connection, signer, session } = caller
  const { idempotencyKey } = options
  if (connection.client.isTimeInDoubt) await caller.askTime(wait)
  const timeoutMs = caller.remainingMs(wait)
  let id!: Hex
  let deadlineUs!: number
  const result = await caller.run<TransactResult>(wait, (done) => {
    const request = { signer, session, calls, idempotencyKey, timeoutMs, onSent: onSent && (() => onSent(id)) }
    const operation = connection.client.transact(span ? { ...request, ...span.request } : request, done)
    ;({ id, deadlineUs } = operation)
    return operation
  })
  if (result.type === 'committed')
    return (span?.receiptOf(result.id, result.receipts) ??
      receiptOf(caller, id, result, wait, isBatch)) as Receipt<Result>
  const error = errorOf(span?.callers['part' in result ? result.part : 0] ?? caller, wait, id, deadlineUs, result)
  span?.explain(error, result)
  // So that any of its ledgers, given the error, asks the right shard for the status.
  if (!span && result.type === 'unknown' && (caller.name || caller.shards.size > 1))
    Object.assign(error, { shard: caller.name ?? caller.label })
  for (const one of span?.callers ?? [caller])
    one.connection.uncommitted.set(id, { caller: keyOf(signer), deadlineUs, error })
  throw error
}

function receiptOf(
  caller: Caller,
  ownId: Hex,
  { id, receipt }: { id: Hex; receipt: CommitReceipt },
  wait: Wait,
  isBatch: boolean,
): Receipt | Promise<Receipt> {
  const settle = (conclusion: ReturnType<typeof conclude>): Receipt => {
    if (conclusion.error) throw conclusion.error
    return conclusion.receipt
  }
  if (id === ownId || receipt.opening.outcome.type !== 'proposed') return settle(conclude(caller, id, receipt, isBatch))
  // The first call under this key was parked. It may have been enacted since, so not knowing is no proof of anything.
  const followed = import('../on-demand.js').then((loaded) => loaded.followProposal(caller, id, receipt, wait, isBatch))
  return followed.then(settle, (cause: unknown) => {
    const message = `this idempotency key made proposal ${id}, whose state could not be read: ask for its status`
    throw new PsephosError('OUTCOME_UNKNOWN', message, { id, proposalId: id, cause })
  })
}

function errorOf(caller: Caller, wait: Wait, id: Hex, deadlineUs: number, result: Failure): PsephosError {
  switch (result.type) {
    case 'mismatch': {
      const message = `transaction ${result.id} already used this idempotency key, for another call: use a new key`
      return new PsephosError('IDEMPOTENCY_MISMATCH', message, { id: result.id })
    }
    case 'forgotten': {
      // Any other code would say that the call's writes have not happened, and invite paying twice under a new key.
      const message = `transaction ${result.id} already used this idempotency key, so nothing was repeated; no member could show its receipt`
      return new PsephosError('OUTCOME_UNKNOWN', message, { id: result.id })
    }
    case 'rejected': {
      const { certificate, reasons } = result
      const { client, network } = caller.connection
      const view = viewCertificate(certificate, client.epochs.committeeOf(epochOf(certificate, network)!)!)
      return rejected(Object.fromEntries(reasons.map(({ member, reason }) => [member, reason])), {
        id,
        certificate: view,
      })
    }
    case 'inadmissible':
      return errorOfAnswer(result, id)
    case 'failed':
      return errorOfOutcome(result.outcome, { id })
    case 'rate-limited':
      return rateLimited(result.retryAfterMs, id)
    case 'policy-unavailable': {
      const { members } = result
      const message = `a policy needs the vote of ${members.join(', ')}, which did not come: try again once it is back`
      return new PsephosError('POLICY_UNAVAILABLE', message, { id, members })
    }
    case 'dropped': {
      const { contendedKey, impasse, refusal } = result
      const isExplained = contendedKey || impasse?.reasons.length
      return (isExplained ? undefined : errorOfRefusal(refusal, id)) ?? dropped(id, contendedKey, impasse)
    }
    case 'unknown': {
      const { refusal } = result
      const detail = refusal ? ` (one member said: ${refusal.detail})` : caller.connection.problems()
      const message =
        `${caller.interruption(wait) ?? `no decision came in time${detail}`}, and the transaction may yet commit: ` +
        `ask for the status of ${id}, or repeat a call that had an idempotency key`
      const retryAfterMs = refusal?.retryAfterMs || undefined
      const deadline = Math.ceil(deadlineUs / 1000)
      return new PsephosError('OUTCOME_UNKNOWN', message, { id, deadline, retryAfterMs, cause: wait.signal?.reason })
    }
    case 'unavailable':
      return caller.unavailable(wait, undefined, id)
    case 'backlogged':
      return backlogged(id, result.waitMs)
    case 'unsendable':
      return unsendable(id)
    case 'signer-failed':
      return signerFailed(result.error, id)
  }
}

export function submit(caller: Caller, calls: readonly Call[], wait: Wait, options: CallOptions): Promise<Submitted> {
  return new Promise((resolve, reject) => {
    const receipt = transact(caller, calls, wait, options, { onSent: (id) => resolve({ id, wait: () => receipt }) })
    // Once it is sent, a failure is for whoever waits.
    receipt.catch(reject)
  })
}
