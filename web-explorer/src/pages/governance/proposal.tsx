import { decodeValue, type Call } from '@psephos/core'
import { isOpen, type Progress, type StoredDetails, type StoredStatus } from '@psephos/sdk/governance/proposal'
import { useContractQuery, useRead } from '../../node/ask.js'
import { isHash, to } from '../../node/links.js'
import { useNetwork } from '../../trust/network.js'
import { Marked } from '../../votes/pebbles.js'
import { Quorum, type Seat } from '../../votes/quorum.js'
import { Badge } from '../../widgets/badge.js'
import { Card, Facts, Loaded, Missing, Title } from '../../widgets/page.js'
import { Table } from '../../widgets/table.js'
import { Id, Text, UserLink } from '../../widgets/text.js'
import { Ago, Moment } from '../../widgets/time.js'
import { TransactionLink } from '../../widgets/transactions.js'
import { RowLink } from '../../widgets/value.js'
import { SourceChanges, Sources, useManifestOf } from '../contracts/code.js'
import { Calls, Events } from '../transaction/calls.js'
import { Differences } from '../transaction/effects.js'
import { VoteForm } from './vote-form.js'

function Demand({ progress }: { progress: Progress }) {
  const { policy, role, member, of, needed, approvedBy, rejectedBy } = progress
  const { members } = useNetwork().epochs.current
  const voted = [...approvedBy, ...rejectedBy]
  const awaited =
    of === 'members'
      ? members.map(({ name }) => name).filter((name) => !voted.includes(name))
      : Array<string>(Math.max(0, needed - approvedBy.length)).fill('awaited')
  const seats = (names: readonly string[], mark: Seat['mark']): Seat[] => names.map((name) => ({ name, mark }))
  return (
    <>
      <p className="body">
        <Text>{policy.startsWith('_') ? 'The consortium' : `The policy ${policy}`}</Text> demands the approval of{' '}
        <strong>
          <Text>{role}</Text>s
        </strong>{' '}
        of {member ?? `${needed} different members`}.
      </p>
      <Quorum
        seats={[...seats(approvedBy, 'approved'), ...seats(rejectedBy, 'objected'), ...seats(awaited, 'absent')]}
        thresholds={[{ name: 'Approval', count: needed }]}
      />
    </>
  )
}

function Approvals({ details: { progress, votes } }: { details: StoredDetails }) {
  return (
    <Card title="Approvals">
      {progress.map((one, at) => (
        <Demand key={at} progress={one} />
      ))}
      <Table
        stacked
        rows={votes}
        empty="No one has voted yet."
        columns={[
          { name: 'Person', cell: ({ user }) => <UserLink id={user} />, look: 'tight' },
          {
            name: 'Vote',
            look: 'tight',
            cell: ({ approves }) =>
              approves ? <Marked mark="approved" /> : <Marked mark="objected" label="Rejected" />,
          },
          { name: 'Reason', cell: ({ reason }) => reason && <Text>{reason}</Text> },
          { name: 'Age', cell: ({ at }) => <Ago timeMs={at} />, look: 'number muted' },
        ]}
      />
    </Card>
  )
}

function Deployment({ code, open }: { code: string; open: boolean }) {
  const manifest = useManifestOf(code)
  const live = useRead('contracts').data?.find(({ name }) => name === manifest?.name)
  if (!manifest) return null
  const replaces = open && live && live.code !== code ? live : undefined
  return (
    <>
      <Card title={`Deploys ${manifest.name}`}>
        <Facts
          facts={{
            Version: replaces ? `${manifest.version}, in place of ${replaces.version}` : manifest.version,
            Code: <Id href={to.code(code)}>{code}</Id>,
          }}
        />
      </Card>
      {replaces ? <SourceChanges code={code} live={replaces.code} /> : <Sources code={code} />}
    </>
  )
}

function codesIn(calls: readonly Call[]): string[] {
  const deployments = calls.filter(({ contract, method }) => contract === '_registry' && method === 'deploy')
  return deployments.flatMap(({ args }) => (decodeValue(args) as { codes: string[] }).codes)
}

function Changes({ details: { calls, preview }, open }: { details: StoredDetails; open: boolean }) {
  const rows = preview.writes.map(({ contract, table, key, before = null, after = null, added }) => ({
    row: <RowLink contract={contract} table={table} keyText={key} />,
    before,
    after,
    added: added?.toString(),
  }))
  return (
    <>
      <Calls calls={calls} />
      {codesIn(calls).map((code) => (
        <Deployment key={code} code={code} open={open} />
      ))}
      <Card title="What it would change" aside="On the state when it was proposed">
        <Differences rows={rows} empty="No row of any table." />
        {preview.truncated && <p className="note">It would change more than a proposal can list.</p>}
      </Card>
      <Events events={preview.events} />
    </>
  )
}

function Proposal({ status }: { status: StoredStatus }) {
  const { id, title, state, caller, proposedAt, expiresAt, reason, enactedIn } = status
  const open = isOpen(status)
  const read = useContractQuery<StoredDetails>('_proposals', 'details', { id }, { everyMs: open ? 2000 : 10_000 })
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
      <div className="columns">
        <div className="stack">
          <Loaded read={read}>
            {(details) => (
              <>
                <Approvals details={details!} />
                <Changes details={details!} open={open} />
              </>
            )}
          </Loaded>
        </div>
        <div className="stack">
          <Card title="Proposal">
            <Facts
              facts={{
                'Proposed by': <UserLink id={caller} />,
                Proposed: <Moment timeMs={proposedAt} />,
                Expires: open && <Moment timeMs={expiresAt} />,
                'Parked by': <TransactionLink id={id} />,
                'Ended by': enactedIn && <TransactionLink id={enactedIn} />,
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
  if (!isHash(id) || read.data === null)
    return <Missing title="No such proposal">A proposal’s id is that of the transaction which parked it.</Missing>
  return <Loaded read={read}>{(status) => <Proposal status={status!} />}</Loaded>
}
