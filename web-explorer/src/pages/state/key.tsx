import type { Change, KeyDetail } from '@psephos/node/explorer-api'
import { Link } from 'wouter'
import { useRead } from '../../node/ask.js'
import { to } from '../../node/links.js'
import { Card, Loaded, Pager, Title, useParameter } from '../../widgets/page.js'
import { Table, type Column } from '../../widgets/table.js'
import { BlockLink, UserLink } from '../../widgets/text.js'
import { Ago } from '../../widgets/time.js'
import { TransactionLink } from '../../widgets/transactions.js'
import { KeyText, StoredValue } from '../../widgets/value.js'
import { Added } from '../transaction/effects.js'
import { DeployedTable } from './deployed-table.js'

function Became({ operation, value }: Change) {
  if (operation === 'delete') return <span className="muted">deleted</span>
  return operation === 'add' ? <Added amount={String(value)} /> : <StoredValue text={value} />
}

function Caller({ by }: Change) {
  if (!by) return null
  if (!by.caller) return <span className="muted">someone else</span>
  return (
    <>
      <UserLink id={by.caller} />
      {by.enacts && (
        <div>
          <Link href={to.proposal(by.enacts.id)}>as approved</Link>
        </div>
      )}
    </>
  )
}

const COLUMNS: Column<Change>[] = [
  { name: 'Transaction', cell: ({ by }) => by && <TransactionLink id={by.id} />, look: 'tight' },
  { name: 'Caller', cell: (change) => <Caller {...change} />, look: 'tight' },
  { name: 'Block', cell: ({ height }) => <BlockLink height={height} />, look: 'tight' },
  { name: 'Age', cell: ({ by }) => by && <Ago timeMs={by.timeUs / 1000} />, look: 'tight muted' },
  { name: 'Value', cell: (change) => <Became {...change} /> },
]

function History({ detail: { rows, next } }: { detail: KeyDetail }) {
  const none = useParameter('from') ? 'None this far back.' : 'No block that this node holds has changed it.'
  return (
    <Card title="History" aside="Sealed changes, latest first">
      <Table stacked rows={rows} columns={COLUMNS} empty={none} />
      <Pager next={next} />
    </Card>
  )
}

function Key({ contract, table }: { contract: string; table: string }) {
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

export function KeyPage({ contract, table }: { contract: string; table: string }) {
  return (
    <DeployedTable contract={contract} table={table}>
      {() => <Key contract={contract} table={table} />}
    </DeployedTable>
  )
}
