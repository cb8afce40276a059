import type { TransactionRow } from '@psephos/node/explorer-api'
import type { ReactNode } from 'react'
import { to } from '../node/links.js'
import { Pebbles } from '../votes/pebbles.js'
import { Badge } from './badge.js'
import { Table, type Column } from './table.js'
import { BlockLink, Id, Text, UserLink } from './text.js'
import { Ago } from './time.js'

export function CallTitle({ title, calls }: Pick<TransactionRow, 'title' | 'calls'>) {
  if (title === undefined) return <span className="muted">not kept</span>
  return (
    <>
      <Text>{title}</Text>
      {calls > 1 && <span className="muted"> and {calls - 1} more</span>}
    </>
  )
}

export function TransactionLink({ id }: { id: string }) {
  return <Id href={to.transaction(id)}>{id}</Id>
}

const COLUMNS: Column<TransactionRow>[] = [
  { name: 'Transaction', cell: ({ id }) => <TransactionLink id={id} /> },
  { name: 'Call', cell: ({ title, calls }) => <CallTitle title={title} calls={calls} /> },
  { name: 'Caller', cell: ({ caller }) => <UserLink id={caller} />, look: 'wide' },
  { name: 'Votes', cell: ({ marks, needed }) => <Pebbles marks={marks} needed={needed} />, look: 'wide' },
  { name: 'State', cell: ({ state }) => <Badge state={state} /> },
  { name: 'Block', cell: ({ height }) => <BlockLink height={height} />, look: 'number wide' },
  { name: 'Age', cell: ({ timeUs }) => <Ago timeMs={timeUs / 1000} />, look: 'number wide muted' },
]

export function Transactions({ rows, empty, omit }: { rows: TransactionRow[]; empty: ReactNode; omit?: string }) {
  return (
    <Table rows={rows} columns={COLUMNS.filter(({ name }) => name !== omit)} keyOf={({ id }) => id} empty={empty} />
  )
}
