import type { ProposalSummary } from '@psephos/sdk/governance/proposal'
import { useContractQuery } from '../../node/ask.js'
import { to } from '../../node/links.js'
import { useReader } from '../../node/reader.js'
import { Badge } from '../../widgets/badge.js'
import { Card, Loaded, Pager, Title, useParameter } from '../../widgets/page.js'
import { Table, type Column } from '../../widgets/table.js'
import { Id, Text, UserLink } from '../../widgets/text.js'
import { Ago } from '../../widgets/time.js'

function Proposals({ all }: { all: boolean }) {
  const cursor = all ? 'from' : 'open'
  const args = { all, after: useParameter(cursor) }
  const read = useContractQuery<{ proposals: ProposalSummary[]; next?: string }>('_proposals', 'list', args)
  const { seesAll } = useReader()
  const emptyOf = (next: string | undefined): string => {
    if (next || args.after) return 'None on this page.'
    if (!seesAll) return 'None that you made, or may vote on.'
    return all ? 'Nothing has been proposed.' : 'Nothing awaits approval.'
  }
  const columns: Column<ProposalSummary>[] = [
    { name: 'Proposal', cell: ({ id }) => <Id href={to.proposal(id)}>{id}</Id> },
    { name: 'Call', cell: ({ title }) => <Text>{title}</Text>, look: 'lead' },
    { name: 'Proposed by', cell: ({ caller }) => <UserLink id={caller} />, look: 'wide lead' },
    { name: 'State', cell: ({ state }) => <Badge state={state} /> },
    {
      name: all ? 'Age' : 'Expires',
      cell: (one) => <Ago timeMs={all ? one.proposedAt : one.expiresAt} />,
      look: 'number wide muted',
    },
  ]
  return (
    <Card title={all ? 'All proposals' : 'Awaiting approval'}>
      <Loaded read={read}>
        {(page) => (
          <>
            <Table rows={page!.proposals} columns={columns} keyOf={({ id }) => id} empty={emptyOf(page!.next)} />
            <Pager next={page!.next} name={cursor} label={all ? 'Older' : 'Next'} />
          </>
        )}
      </Loaded>
    </Card>
  )
}

export function GovernancePage() {
  return (
    <>
      <Title name="Governance">
        Deployments, changes of membership, and calls for which a policy demands people’s approval.
      </Title>
      <Proposals all={false} />
      <Proposals all />
    </>
  )
}
