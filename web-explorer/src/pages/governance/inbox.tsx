import { inPlainWords } from '@psephos/sdk/governance/plain-words'
import { decodeDetails, type ProposalSummary, type StoredDetails } from '@psephos/sdk/governance/proposal'
import { Link } from 'wouter'
import { SignIn } from '../../frame/sign-in.js'
import { ONCE, useContractQuery, useRead } from '../../node/ask.js'
import { to } from '../../node/links.js'
import { useReader } from '../../node/reader.js'
import { useNetwork } from '../../trust/network.js'
import { Card, Loaded, Pager, Title, useParameter } from '../../widgets/page.js'
import { Table, type Column } from '../../widgets/table.js'
import { Text, UserLink } from '../../widgets/text.js'
import { Ago } from '../../widgets/time.js'
import { Transactions } from '../../widgets/transactions.js'
import { StoredValue } from '../../widgets/value.js'

/** The proposal's own page has the rest. */
const SHOWN_CHANGES = 3

function Request({ proposal: { id, caller } }: { proposal: ProposalSummary }) {
  return (
    <Loaded read={useContractQuery<StoredDetails>('_proposals', 'details', { id }, ONCE)}>
      {(details) => {
        if (!details) return null
        const { changes, warnings } = inPlainWords({ caller, ...decodeDetails(details) })
        const rest = changes.length - SHOWN_CHANGES
        return (
          <>
            {changes.length === 0 && <StoredValue text={details.calls[0]!.args} />}
            {[...warnings, ...changes.slice(0, SHOWN_CHANGES), ...(rest > 0 ? [`And ${rest} more.`] : [])].map(
              (line, at) => (
                <div key={at}>
                  <Text>{line}</Text>
                </div>
              ),
            )}
          </>
        )
      }}
    </Loaded>
  )
}

const COLUMNS: Column<ProposalSummary>[] = [
  {
    name: 'Call',
    look: 'lead',
    cell: ({ id, title }) => (
      <Link href={to.proposal(id)}>
        <Text limit={Infinity}>{title}</Text>
      </Link>
    ),
  },
  { name: 'Request', cell: (proposal) => <Request proposal={proposal} /> },
  { name: 'Asked by', cell: ({ caller }) => <UserLink id={caller} />, look: 'lead' },
  { name: 'Expires', cell: ({ expiresAt }) => <Ago timeMs={expiresAt} />, look: 'number muted' },
]

function Awaiting() {
  const after = useParameter('after')
  const read = useContractQuery<{ proposals: ProposalSummary[]; next?: string }>('_proposals', 'inbox', { after })
  return (
    <Card title="Awaiting your approval">
      <Loaded read={read}>
        {(page) => (
          <>
            <Table
              stacked
              rows={page!.proposals}
              columns={COLUMNS}
              keyOf={({ id }) => id}
              empty={page!.next || after ? 'None on this page.' : 'Nothing awaits your approval.'}
            />
            <Pager next={page!.next} name="after" label="Next" />
          </>
        )}
      </Loaded>
    </Card>
  )
}

function OwnTransactions() {
  return (
    <Card title="Your latest transactions" aside={<Link href="/transactions">All of yours</Link>}>
      <Loaded read={useRead('overview')}>
        {({ feed }) => <Transactions rows={feed} omit="Caller" empty="None in the latest blocks." />}
      </Loaded>
    </Card>
  )
}

export function InboxPage() {
  const { user, seesAll } = useReader()
  const { genesisHash } = useNetwork()
  // A node that may be read with no key has no vote of its own.
  if (!user) return <SignIn network={genesisHash} />
  return (
    <>
      <Title name="Inbox">Signed in as {user}.</Title>
      <Awaiting />
      {!seesAll && <OwnTransactions />}
    </>
  )
}
