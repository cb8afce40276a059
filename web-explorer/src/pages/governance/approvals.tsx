import { hasCount, NO_COUNT } from '@psephos/sdk/governance/plain-words'
import { isOpen, type Progress, type StoredDetails, type StoredStatus } from '@psephos/sdk/governance/proposal'
import { useNetwork } from '../../trust/network.js'
import { Marked } from '../../votes/pebbles.js'
import { Quorum, type Seat } from '../../votes/quorum.js'
import { Card } from '../../widgets/page.js'
import { Table } from '../../widgets/table.js'
import { counted, Text, UserLink } from '../../widgets/text.js'
import { Ago, utc } from '../../widgets/time.js'

function Demand({ progress, open }: { progress: Progress; open: boolean }) {
  const { policy, role, member, of, needed, approvedBy, rejectedBy } = progress
  const { members } = useNetwork().epochs.current
  const voted = [...approvedBy, ...rejectedBy]
  // Today's members need not be those who could vote on one that has ended.
  const awaited =
    of === 'members' && open
      ? members.map(({ name }) => name).filter((name) => !voted.includes(name))
      : Array<string>(Math.max(0, needed - approvedBy.length)).fill(open ? 'awaited' : 'not given')
  const seats = (names: readonly string[], mark: Seat['mark'], label?: string): Seat[] =>
    names.map((name) => ({ name, mark, label }))
  return (
    <>
      <p className="body">
        <Text>{policy.startsWith('_') ? 'The consortium' : `The policy ${policy}`}</Text>{' '}
        {open ? 'demands' : 'demanded'} the approval of{' '}
        <strong>
          <Text>{role}</Text>s
        </strong>{' '}
        of {member ?? counted(needed, 'different member')}.
      </p>
      <Quorum
        seats={[
          ...seats(approvedBy, 'approved'),
          ...seats(rejectedBy, 'objected', 'Rejected'),
          ...seats(awaited, 'absent', 'Has not decided'),
        ]}
        thresholds={[{ name: 'Approval', count: needed }]}
      />
    </>
  )
}

function Vote({ vote: { approves, discounted } }: { vote: StoredDetails['votes'][number] }) {
  const label = approves ? 'Approved' : 'Rejected'
  if (!discounted) return <Marked mark={approves ? 'approved' : 'objected'} label={label} />
  return (
    <>
      <Marked mark="absent" label={`${label}, but does not count`} />
      <div className="muted">Because {discounted}</div>
    </>
  )
}

export function Approvals({ status, details }: { status: StoredStatus; details: StoredDetails }) {
  const { progress, votes, countedAt } = details
  const open = isOpen(status) && countedAt === undefined
  return (
    <Card title="Approvals" aside={countedAt !== undefined && `As counted at ${utc(countedAt)}`}>
      {hasCount({ ...status, countedAt }) ? (
        progress.map((one, at) => <Demand key={at} progress={one} open={open} />)
      ) : (
        <p className="body">{NO_COUNT}</p>
      )}
      <Table
        stacked
        rows={votes}
        empty={open ? 'No one has voted yet.' : 'No one voted.'}
        columns={[
          { name: 'Person', cell: ({ user }) => <UserLink id={user} />, look: 'tight' },
          { name: 'Vote', cell: (vote) => <Vote vote={vote} /> },
          { name: 'Reason', cell: ({ reason }) => reason && <Text>{reason}</Text> },
          { name: 'Age', cell: ({ at }) => <Ago timeMs={at} />, look: 'number muted' },
        ]}
      />
    </Card>
  )
}
