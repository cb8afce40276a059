import type { TransactionRow } from '@psephos/node/explorer-api'
import type { ReactNode } from 'react'
import { to } from '../node/links.js'
import { useStatus } from '../trust/network.js'
import { Pebbles } from '../votes/pebbles.js'
import { Badge } from './badge.js'
import { useParameter } from './page.js'
import { Table, type Column } from './table.js'
import { BlockLink, Id, Text, UserLink } from './text.js'
import { Ago } from './time.js'

export function CallTitle({ title, calls, shards }: Pick<TransactionRow, 'title' | 'calls' | 'shards'>) {
  if (title === undefined) return <span className="muted">not kept</span>
  return (
    <>
      <Text>{title}</Text>
      {calls > 1 && <span className="muted"> and {calls - 1} more</span>}
      {shards && <span className="muted"> across {shards} shards</span>}
    </>
  )
}

function Enacted({ title }: { title: string }) {
  return (
    <>
      <Text>{title}</Text> <span className="muted">as approved</span>
    </>
  )
}

export function TransactionLink({ id }: { id: string }) {
  return <Id href={to.transaction(id)}>{id}</Id>
}

const COLUMNS: Column<TransactionRow>[] = [
  { name: 'Transaction', cell: ({ id }) => <TransactionLink id={id} /> },
  { name: 'Call', cell: (row) => (row.enacts ? <Enacted title={row.enacts.title} /> : <CallTitle {...row} />) },
  { name: 'Caller', cell: ({ caller, enacts }) => <UserLink id={enacts?.caller ?? caller} />, look: 'wide' },
  { name: 'Votes', cell: ({ votes }) => <Pebbles votes={votes} />, look: 'wide' },
  { name: 'State', cell: ({ state }) => <Badge state={state} /> },
  { name: 'Block', cell: ({ height }) => <BlockLink height={height} />, look: 'number wide' },
  { name: 'Age', cell: ({ timeUs }) => <Ago timeMs={timeUs / 1000} />, look: 'number wide muted' },
]

export function Transactions({ rows, empty, omit }: { rows: TransactionRow[]; empty: ReactNode; omit?: string }) {
  return (
    <Table rows={rows} columns={COLUMNS.filter(({ name }) => name !== omit)} keyOf={({ id }) => id} empty={empty} />
  )
}

/** Why a page of the sealed ledger is empty. Only a first page, of a ledger that is whole, can say that there is none. */
export function NoneSealed({ next, none = 'None.' }: { next: string | undefined; none?: string }) {
  const isLater = useParameter('from') !== undefined
  const isPruned = (useStatus()?.prunedHeight ?? 0) > 0
  if (next) return 'None in this stretch of the ledger. There may be older ones.'
  if (isPruned) return 'None here. This node has pruned its older blocks.'
  return isLater ? 'None this far back.' : none
}
