import { codec, decodeEnvelope, equivocationCodec, isEquivocation, timeOf, type Equivocation } from '@psephos/core'
import { voteOf, type VotingRecord } from '@psephos/node/explorer-api'
import { useMemo } from 'react'
import { useNetwork } from '../../trust/network.js'
import { Reason } from '../../votes/ballot.js'
import { MARKS } from '../../votes/pebbles.js'
import { Download } from '../../widgets/download.js'
import { Card } from '../../widgets/page.js'
import { Table } from '../../widgets/table.js'
import { counted, Id, MemberLink } from '../../widgets/text.js'
import { utc } from '../../widgets/time.js'

export interface Board {
  member: string
  officers: string[]
  threshold: number
}

/** A certificate is formed without waiting for every vote, so this is no count of silences. */
export const ABSENT = 'Not in certificate'

export function spanOf({ counted: count }: VotingRecord): string {
  return count === 0 ? 'No votes yet' : `Votes on the latest ${counted(count, 'transaction')}`
}

function Voted({ vote: { statement } }: { vote: Equivocation['first'] }) {
  const vote = voteOf('', statement)
  return (
    <>
      {MARKS[vote.mark].label} {statement.type === 'commit' ? <Id>{statement.digest}</Id> : <Reason vote={vote} />}
    </>
  )
}

/** Only proofs that hold in this browser are shown: a node cannot accuse a member on its own word. */
export function Misbehaviour({ record: { equivocations }, member }: { record: VotingRecord; member?: string }) {
  const { epochs, genesisHash } = useNetwork()
  const proofs = useMemo(
    () =>
      decodeEnvelope(codec.list(equivocationCodec), equivocations).flatMap((proof) => {
        const { epoch, signer } = proof.first.signature
        const committee = epochs.committeeOf(epoch)
        const holds = committee && isEquivocation(proof, committee, epochs.verifier)
        return holds ? { ...proof, name: committee.memberOf(signer)!.name } : []
      }),
    [equivocations, epochs],
  ).filter(({ name }) => (member ?? name) === name)
  const file = { format: 'psephos-equivocations', version: 1, genesisHash, evidence: equivocations }
  const download = (
    <Download name="equivocations.json" json={file}>
      Download
    </Download>
  )
  return (
    <Card title="Proofs of misbehaviour" aside={proofs.length > 0 && download}>
      <Table
        stacked
        rows={proofs}
        empty={`This node holds no proof that ${member ?? 'any member'} has voted two ways on one attempt.`}
        columns={[
          { name: 'Member', cell: ({ name }) => <MemberLink name={name} /> },
          { name: 'Attempt of', cell: ({ first }) => utc(timeOf(first.statement.attempt) / 1000) },
          { name: 'One vote', cell: ({ first }) => <Voted vote={first} /> },
          { name: 'The other', cell: ({ second }) => <Voted vote={second} /> },
        ]}
      />
      {proofs.length > 0 && <p className="note">Both signatures of each were verified in this browser.</p>}
    </Card>
  )
}
