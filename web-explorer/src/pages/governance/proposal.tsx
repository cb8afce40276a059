import { isOpen, type StoredDetails, type StoredStatus } from '@psephos/sdk/governance/proposal'
import { useEffect } from 'react'
import { useContractQuery } from '../../node/ask.js'
import { isHash } from '../../node/links.js'
import { useReader } from '../../node/reader.js'
import { Badge } from '../../widgets/badge.js'
import { Card, Facts, Loaded, Missing, Title } from '../../widgets/page.js'
import { Id, Text, UserLink } from '../../widgets/text.js'
import { Moment } from '../../widgets/time.js'
import { TransactionLink } from '../../widgets/transactions.js'
import { Upgrades } from '../contracts/upgrades.js'
import { Approvals } from './approvals.js'
import { Changes, InPlainWords } from './changes.js'
import { VoteForm } from './vote-form.js'

/** @param statusMs When the status was read. */
function Proposal({ status, statusMs }: { status: StoredStatus; statusMs: number }) {
  const { id, title, state, caller, scheduledBy, proposedAt, expiresAt, reason, enactedIn } = status
  const open = isOpen(status)
  const { user, seesAll } = useReader()
  const everyMs = (details: StoredDetails | null | undefined) => details?.countedAt === undefined && 1000
  const read = useContractQuery<StoredDetails>('_proposals', 'details', { id }, { everyMs })
  const { refetch } = read
  useEffect(() => void refetch(), [state, refetch])
  // The count and the state come in two answers, and an ending is never shown beside a count from before it.
  const isSettled = open || read.data?.countedAt !== undefined || read.dataUpdatedAt > statusMs
  return (
    <>
      <Title
        name={`Proposal ${id.slice(0, 8)}`}
        within={['Proposal', '/governance']}
        heading={<Text>{title}</Text>}
        badge={<Badge state={state} />}
      >
        <Id full>{id}</Id>
      </Title>
      {state === 'approved' && <Upgrades of={{ proposal: id }} />}
      <div className="columns">
        <div className="stack">
          <Loaded read={read}>
            {(details) => (
              <>
                <InPlainWords status={status} details={details!} />
                {isSettled && <Approvals status={status} details={details!} />}
                <Changes status={status} details={details!} />
              </>
            )}
          </Loaded>
        </div>
        <div className="stack">
          <Card title="Proposal">
            <Facts
              facts={{
                'Proposed by': <UserLink id={caller} />,
                'Scheduled by': scheduledBy && <UserLink id={scheduledBy} />,
                Proposed: <Moment timeMs={proposedAt} />,
                Expires: open && <Moment timeMs={expiresAt} />,
                'Parked by': (seesAll || user === caller) && <TransactionLink id={id} />,
                'Ended by': seesAll && enactedIn && <TransactionLink id={enactedIn} />,
                Reason: reason && <Text>{reason}</Text>,
              }}
            />
          </Card>
          {state === 'pending' && <VoteForm id={id} />}
        </div>
      </div>
    </>
  )
}

export function ProposalPage({ id }: { id: string }) {
  const everyMs = (status: StoredStatus | null | undefined) => (!status || isOpen(status)) && 1000
  const read = useContractQuery<StoredStatus>('_proposals', 'get', { id }, { enabled: isHash(id), everyMs })
  const { seesAll } = useReader()
  if (!isHash(id) || read.data === null) {
    return (
      <Missing title={seesAll ? 'No such proposal' : 'No such proposal that you may see'}>
        A proposal’s id is that of the transaction which parked it.
        {!seesAll && ' You see those that you made, and those on which your roles give you a vote.'}
      </Missing>
    )
  }
  return <Loaded read={read}>{(status) => <Proposal status={status!} statusMs={read.dataUpdatedAt} />}</Loaded>
}
