import type { Effects } from '@psephos/core'
import type { StateUse, Stored } from '@psephos/node/explorer-api'
import { SHARDS_KEY } from '@psephos/protocol/shards'
import type { ReactNode } from 'react'
import { Link } from 'wouter'
import { rowAt } from '../../node/links.js'
import { Card } from '../../widgets/page.js'
import { Table, type Column } from '../../widgets/table.js'
import { counted, Id, Text } from '../../widgets/text.js'
import { TransactionLink } from '../../widgets/transactions.js'
import { Digits, StateKey, StoredValue } from '../../widgets/value.js'

export interface Difference {
  row: ReactNode
  /** Undefined if it was not looked up. */
  before: Stored | undefined
  after: Stored
  /** For a counter, in place of both. */
  added?: string
}

export function Added({ amount }: { amount: string }) {
  return <Digits>{amount.startsWith('-') ? amount : `+${amount}`}</Digits>
}

const DIFFERENCE: Column<Difference>[] = [
  { name: 'Key', cell: ({ row }) => row, look: 'lead' },
  {
    name: 'Before',
    cell: ({ before, added }) =>
      added || before === undefined ? (
        <span className="muted">{added ? 'a counter, not read' : 'see the key’s history'}</span>
      ) : (
        <StoredValue text={before} />
      ),
  },
  { name: 'After', cell: ({ after, added }) => (added ? <Added amount={added} /> : <StoredValue text={after} />) },
]

export function Differences({ rows, empty }: { rows: Difference[]; empty: string }) {
  return <Table rows={rows} columns={DIFFERENCE} empty={empty} stacked />
}

export function Writes({ effects: { writes }, before }: { effects: Effects; before: Stored[] }) {
  const rows = writes.flatMap(([key, operation, value], at): Difference[] => {
    if (!rowAt(key)) return []
    const added = operation === 'add' ? value : undefined
    return [{ row: <StateKey stateKey={key} />, before: before[at], after: operation === 'put' ? value : null, added }]
  })
  const others = writes.length - rows.length
  return (
    <Card title="Writes" aside={rows.length > 0 && 'Earlier values are reported by this node'}>
      <Differences rows={rows} empty="It changed no contract’s state." />
      {writes.some(([key]) => key === SHARDS_KEY) && (
        <p className="note">
          It changed <Link href="/shards">this shard’s links</Link>.
        </p>
      )}
      {others > 0 && <p className="note">And {counted(others, 'write')} to indexes and the protocol’s own keys.</p>}
    </Card>
  )
}

export function Reads({ effects: { reads, ranges }, writers, shared, previousSeed }: StateUse) {
  const followsOthers = previousSeed !== ''
  const rows = [
    ...reads.map(([key, version], at) => ({ what: <StateKey stateKey={key} />, version, writer: writers[at] })),
    ...ranges.map(([from, , version]) => ({
      what: (
        <>
          A range of <Text>{from.split('/', 2).join('.')}</Text>
        </>
      ),
      version,
      writer: null,
    })),
  ]
  return (
    <Card title="Reads">
      <Table
        stacked
        rows={rows}
        empty={followsOthers ? 'It read no further key.' : 'It read nothing.'}
        columns={[
          { name: 'Key', cell: ({ what }) => what },
          { name: 'Written by', cell: ({ writer }) => writer && <TransactionLink id={writer} />, look: 'tight' },
          {
            name: 'Version',
            cell: ({ version }) => (version ? <Id>{version}</Id> : <span className="muted">absent</span>),
            look: 'tight',
          },
        ]}
      />
      {followsOthers && (
        <p className="note">
          It ran in a bundle. Keys that earlier transactions of the bundle read or wrote are not listed again.
        </p>
      )}
      {shared.length > 0 && (
        <Table
          stacked
          rows={shared}
          empty=""
          columns={[
            { name: 'Key that it wrote', cell: ([key]) => <StateKey stateKey={key} /> },
            { name: 'Written earlier in the bundle by', cell: ([, id]) => <TransactionLink id={id} />, look: 'tight' },
          ]}
        />
      )}
    </Card>
  )
}
