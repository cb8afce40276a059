import { UNDEFINED_TEXT, type Call, type LedgerEvent, type Outcome } from '@psephos/core'
import type { CommitEvidence } from '@psephos/protocol'
import { Link } from 'wouter'
import { to } from '../../node/links.js'
import { inShard, type OfShard } from '../../node/shards.js'
import { Card, Empty, Facts } from '../../widgets/page.js'
import { Table, type Column } from '../../widgets/table.js'
import { Id, Text } from '../../widgets/text.js'
import { StoredValue } from '../../widgets/value.js'

const FAILURES = { contract: 'The contract failed', forbidden: 'A policy forbade it', limit: 'It went over a limit' }

/** The names in a call that members refused can be anything at all. */
function Named({ contract, name, isForeign }: { contract: string; name: string; isForeign?: boolean }) {
  return (
    <span className="named">
      {!isForeign && /^[\w-]+$/.test(contract) ? (
        <Link href={to.contract(contract)}>{contract}</Link>
      ) : (
        <Text>{contract}</Text>
      )}
      .<Text>{name}</Text>
    </span>
  )
}

function Failure({ outcome: { kind, reason, message, data } }: { outcome: Extract<Outcome, { type: 'failed' }> }) {
  return (
    <Facts
      facts={{
        Outcome: <strong className="warn">{FAILURES[kind]}</strong>,
        Reason: (
          <code>
            <Text>{reason}</Text>
          </code>
        ),
        Message: <Text>{message}</Text>,
        Data: data !== UNDEFINED_TEXT && <StoredValue text={data} />,
      }}
    />
  )
}

interface CallsProps extends OfShard {
  calls: readonly Call[] | undefined
  outcome?: Outcome
}

export function Calls({ calls, outcome, shard, isForeign }: CallsProps) {
  const results = outcome?.type === 'returned' ? outcome.results : undefined
  const rows = calls?.map((call, at) => ({ ...call, result: results?.[at] }))
  const columns: Column<Call & { result?: string }>[] = [
    {
      name: 'Method',
      cell: ({ contract, method }) => <Named contract={contract} name={method} isForeign={isForeign} />,
      look: 'lead',
    },
    { name: 'Arguments', cell: ({ args }) => <StoredValue text={args} /> },
  ]
  if (results) columns.push({ name: 'Result', cell: ({ result }) => <StoredValue text={result} /> })
  return (
    <Card title={inShard(rows?.length === 1 ? 'Call' : 'Calls', shard)}>
      {rows ? (
        <Table rows={rows} columns={columns} stacked />
      ) : (
        <Empty>This node did not keep its arguments, which were large.</Empty>
      )}
      {outcome?.type === 'failed' && <Failure outcome={outcome} />}
      {outcome?.type === 'proposed' && (
        <Facts
          facts={{
            Outcome: 'It needs people’s approval, and was parked',
            Proposal: <Id href={to.proposal(outcome.proposalId)}>{outcome.proposalId}</Id>,
          }}
        />
      )}
    </Card>
  )
}

type Event = Omit<LedgerEvent, 'to'> & { to?: LedgerEvent['to'] }

/** Those that whoever took the proof could read. */
export function eventsIn({ events }: CommitEvidence): LedgerEvent[] {
  return events.flatMap((part) => (part.type === 'shown' ? part.event : []))
}

export function Events({
  events,
  title = 'Events',
  note,
  isForeign,
}: {
  events: readonly Event[]
  title?: string
  note?: string
  isForeign?: boolean
}) {
  if (events.length === 0) return null
  const columns: Column<Event>[] = [
    {
      name: 'Event',
      cell: ({ contract, name }) => <Named contract={contract} name={name} isForeign={isForeign} />,
      look: 'lead',
    },
    { name: 'Data', cell: ({ data }) => <StoredValue text={data} /> },
    { name: 'Readers', cell: (event) => <Text>{event.to?.join(', ') ?? 'every user'}</Text>, look: 'muted' },
  ]
  return (
    <Card title={title}>
      {note && <p className="body">{note}</p>}
      <Table rows={events} columns={columns} stacked />
    </Card>
  )
}
