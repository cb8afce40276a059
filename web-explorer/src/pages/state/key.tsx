import type { Change, KeyDetail } from '@psephos/node/explorer-api'
import { useRead } from '../../node/ask.js'
import { to } from '../../node/links.js'
import { Card, Loaded, Pager, Title, useParameter } from '../../widgets/page.js'
import { Table, type Column } from '../../widgets/table.js'
import { BlockLink, UserLink } from '../../widgets/text.js'
import { Ago } from '../../widgets/time.js'
import { TransactionLink } from '../../widgets/transactions.js'
import { KeyText, StoredValue } from '../../widgets/value.js'
import { Added } from '../transaction/effects.js'

function Became({ operation, value }: Change) {
  if (operation === 'delete') return <span className="muted">deleted</span>
  return operation === 'add' ? <Added amount={String(value)} /> : <StoredValue text={value} />
}

const COLUMNS: Column<Change>[] = [
  { name: 'Transaction', cell: ({ by }) => by && <TransactionLink id={by.id} />, look: 'tight' },
  { name: 'Caller', cell: ({ by }) => by && <UserLink id={by.caller} />, look: 'tight' },
  { name: 'Block', cell: ({ height }) => <BlockLink height={height} />, look: 'tight' },
  { name: 'Age', cell: ({ by }) => by && <Ago timeMs={by.timeUs / 1000} />, look: 'tight muted' },
  { name: 'Value', cell: (change) => <Became {...change} /> },
]

function History({ detail: { rows, next } }: { detail: KeyDetail }) {
  return (
    <Card title="History" aside="Sealed changes, latest first">
      <Table stacked rows={rows} columns={COLUMNS} empty="No block that this node holds has changed it." />
      <Pager next={next} />
    </Card>
  )
}

export function KeyPage({ contract, table }: { contract: string; table: string }) {
  const key = useParameter('key') ?? '""'
  const from = useParameter('from')
  return (
    <Loaded read={useRead('key', { contract, table, key, from })}>
      {(detail) => (
        <>
          <Title
            name={`A key of ${contract}.${table}`}
            within={[`${contract}.${table}`, to.table(contract, table)]}
            heading={<KeyText text={key} />}
          />
          <Card title="Present value">
            <div className="body">
              <StoredValue text={detail.value} />
            </div>
          </Card>
          <History detail={detail} />
        </>
      )}
    </Loaded>
  )
}
