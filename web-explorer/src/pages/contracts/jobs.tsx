import type { Job } from '@psephos/sdk'
import { Link } from 'wouter'
import { useContractQuery } from '../../node/ask.js'
import { to } from '../../node/links.js'
import { useReader } from '../../node/reader.js'
import { Card, Loaded, Pager, Tabs, Title, useParameter } from '../../widgets/page.js'
import { Table, type Column } from '../../widgets/table.js'
import { Id, Text, UserLink } from '../../widgets/text.js'
import { Ago } from '../../widgets/time.js'
import { TransactionLink } from '../../widgets/transactions.js'
import { Value } from '../../widgets/value.js'

const STATES: Record<Job['state'], string> = {
  waiting: 'Waiting',
  done: 'Done',
  failed: 'Failed',
  rejected: 'Rejected',
  proposed: 'Proposed',
  cancelled: 'Cancelled',
}

function Called({ contract, method }: Job) {
  return (
    <span className="named">
      <Link href={to.contract(contract)}>{contract}</Link>.<Text>{method}</Text>
    </span>
  )
}

/** A job's own transaction is its node's, which only overseers may open. */
function columnsOf(state: Job['state'], seesAll: boolean): Column<Job>[] {
  const columns: (Column<Job> | false)[] = [
    { name: 'Job', cell: ({ id }) => <Id>{id}</Id> },
    { name: 'Call', cell: (job) => <Called {...job} />, look: 'lead' },
    seesAll && { name: 'Arguments', cell: ({ args }) => <Value value={args} /> },
    { name: 'Due', cell: ({ at }) => <Ago timeMs={at} /> },
    seesAll && { name: 'Scheduled by', cell: ({ by }) => <UserLink id={by} />, look: 'wide' },
    (state === 'failed' || state === 'rejected') && { name: 'Cause', cell: ({ message }) => <Text>{message!}</Text> },
    seesAll &&
      state !== 'waiting' && {
        name: state === 'proposed' ? 'Proposal' : 'Ended by',
        cell: ({ endedIn }) =>
          state === 'proposed' ? <Id href={to.proposal(endedIn!)}>{endedIn!}</Id> : <TransactionLink id={endedIn!} />,
      },
  ]
  return columns.filter((column) => column !== false)
}

export function JobsPage() {
  const [asked = '', contract, after] = [useParameter('state'), useParameter('contract'), useParameter('from')]
  const state = (Object.hasOwn(STATES, asked) ? asked : 'waiting') as Job['state']
  const { seesAll } = useReader()
  const read = useContractQuery<{ jobs: Job[]; next?: string }>('_ledger', 'jobs', { state, contract, after })
  const tabs = Object.entries(STATES).map(([state, label]) => [label, to.jobs(contract, state)])
  const none = seesAll ? 'None.' : 'None that you scheduled.'
  return (
    <>
      <Title name="Jobs">
        Calls that {contract === undefined ? 'contracts have' : <Text>{`${contract} has`}</Text>} scheduled. Those that
        wait are listed soonest first, and the rest latest first.
      </Title>
      <Tabs tabs={Object.fromEntries(tabs)} current={STATES[state]} />
      <Card>
        <Loaded read={read}>
          {(page) => (
            <>
              <Table
                stacked
                rows={page!.jobs}
                columns={columnsOf(state, seesAll)}
                keyOf={({ id }) => id}
                empty={page!.next || after ? 'None on this page.' : none}
              />
              <Pager next={page!.next} label={state === 'waiting' ? 'Later' : 'Older'} />
            </>
          )}
        </Loaded>
      </Card>
    </>
  )
}
