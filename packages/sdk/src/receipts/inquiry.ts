import { isHome, keyOf, type Hex, type Infer } from '@psephos/core'
import { STATUS, type CommitEvidence } from '@psephos/protocol'
import type { Caller, Wait } from '../connection/caller.js'
import { heightNow } from '../past/head.js'
import { checkEvidence } from './proof.js'

export type Question = Infer<typeof STATUS.question>
/** One member's word on a transaction that it has not seen commit. */
export type Report = Extract<Infer<typeof STATUS.answer>, { type: 'uncommitted' }>

export type Finding = { id: Hex; evidence: CommitEvidence } | { reports: Report[] }

/**
 * Asks every member. One that proves a commit is believed at once. Otherwise a commit quorum is heard, as it includes a
 * correct voter of anything that has committed.
 */
export async function inquire(caller: Caller, question: Question, wait: Wait, sealed = false): Promise<Finding> {
  const { epochs } = caller.connection.client
  const reports = new Map<string, Report>()
  const claims = new Map<string, Hex>()
  /** Those who show a guest's part that only home's committee, unknown here, could vouch for until it is sealed. */
  const unproved = new Set<string>()
  let finding: Finding | undefined

  const isTheOne = (id: Hex, { receipt: { intent } }: CommitEvidence, member: string): boolean => {
    if (question.type === 'id') return id === question.id
    if (intent.idempotency !== question.hash) return false
    // Another key is this user's from before a rotation, or another user's: the receipt does not say which.
    const agreeing = [...claims.set(member, id).values()].filter((other) => other === id)
    return intent.caller === keyOf(caller.signer) || agreeing.length >= epochs.current.quorums.oneCorrect
  }
  await caller.ask(STATUS, question, wait, {
    agreement: 'commit',
    accept(answer, member) {
      if (answer.type === 'committed') {
        const { evidence } = answer
        const id = sealed && !evidence.inclusion ? undefined : checkEvidence(evidence, epochs)
        if (id !== undefined && isTheOne(id, evidence, member)) finding = { id, evidence }
        const isGuest = !isHome(evidence.receipt.certificate.attempt, caller.connection.network)
        if (id === undefined && isGuest && !sealed && !evidence.inclusion) unproved.add(member)
      } else if (!sealed && reports.set(member, answer).size >= epochs.current.quorums.commit) {
        finding = { reports: [...reports.values()] }
      }
      return finding !== undefined || unproved.size >= epochs.current.quorums.oneCorrect
    },
  })
  if (finding) return finding
  await heightNow(caller, wait)
  return inquire(caller, question, wait)
}
