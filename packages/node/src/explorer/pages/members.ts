import { codec, encodeEnvelope, equivocationCodec, timeOf, type Equivocation, type Hex } from '@psephos/core'
import { EXPLORER_LIMITS } from '../limits.js'
import type { VotingRecord } from '../shared/api.js'
import { ballotOf, type Ballot } from '../shared/ballot.js'
import type { Source } from '../source.js'
import { rejections } from './lists.js'
import { traceOfRejection } from './trace.js'

const { pageRows, recentRejections, recentTransactions } = EXPLORER_LIMITS

export async function votingRecord(source: Source): Promise<VotingRecord> {
  const { committee, evidence } = source.ledger
  const members = new Map<string, VotingRecord['members'][number]>()
  for (const { name: member } of committee.members) {
    members.set(member, {
      member,
      marks: { approved: 0, objected: 0, aborted: 0, differed: 0, absent: 0 },
      objections: [],
    })
  }
  function count({ votes }: Ballot, timeUs: number, id: () => Hex): void {
    for (const { member, mark, detail = '' } of votes) {
      const record = members.get(member)
      if (record) record.marks[mark]++
      if (mark === 'objected') record?.objections.push({ id: id(), timeUs, reason: detail })
    }
  }

  let sealed = 0
  for await (const [transaction] of source.backwards()) {
    const { certificate, epoch, index } = transaction
    const ballot = ballotOf(certificate, source.committeeOf(epoch), index)
    count(ballot, timeOf(certificate.attempt), () => transaction.id)
    if (++sealed === recentTransactions) break
  }
  let rejected = 0
  for (const rejection of rejections(source)) {
    const [{ ballot, timeUs }] = traceOfRejection(source, rejection).attempts as [{ ballot: Ballot; timeUs: number }]
    count(ballot, timeUs, () => rejection.id)
    if (++rejected === recentRejections) break
    await source.pause()
  }
  for (const { objections } of members.values()) objections.sort((a, b) => b.timeUs - a.timeUs).splice(pageRows)

  const proofs = await new Promise<Equivocation[]>((resolve) => evidence.equivocations(resolve))
  const equivocations = encodeEnvelope(codec.list(equivocationCodec), proofs)
  return { counted: sealed + rejected, members: [...members.values()], equivocations }
}
