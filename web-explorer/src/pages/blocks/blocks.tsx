import type { BlockRow } from '@psephos/node/explorer-api'
import { useRead } from '../../node/ask.js'
import { to } from '../../node/links.js'
import { Card, Loaded, Pager, Title, useParameter } from '../../widgets/page.js'
import { Table, type Column } from '../../widgets/table.js'
import { BlockLink, counted, Id, whole } from '../../widgets/text.js'
import { Ago } from '../../widgets/time.js'
import { NoneSealed } from '../../widgets/transactions.js'

const COLUMNS: Column<BlockRow>[] = [
  { name: 'Height', cell: ({ height }) => <BlockLink height={height} /> },
  { name: 'Hash', cell: ({ height, hash }) => <Id href={to.block(height)}>{hash}</Id> },
  { name: 'Seal', cell: ({ signatures }) => counted(signatures, 'signature'), look: 'wide' },
  {
    name: 'Epoch',
    cell: ({ epoch, changesMembers }) => (changesMembers ? `${epoch}, its last block` : epoch),
    look: 'wide',
  },
  { name: 'Size', cell: ({ size }) => `${whole(size)} tx`, look: 'number' },
  { name: 'Age', cell: ({ throughUs }) => <Ago timeMs={throughUs / 1000} />, look: 'number muted' },
]

export function BlocksPage() {
  const from = useParameter('from')
  const read = useRead('blocks', { from })
  return (
    <>
      <Title name="Blocks">
        Each holds what committed in one window of time. The chain begins at the <BlockLink height={0} />.
      </Title>
      <Card>
        <Loaded read={read}>
          {({ rows, next, previous }) => (
            <>
              <Table
                rows={rows}
                columns={COLUMNS}
                keyOf={({ height }) => height}
                empty={<NoneSealed next={next} none="No blocks yet. A window in which nothing commits makes none." />}
              />
              <Pager next={next} previous={previous} />
            </>
          )}
        </Loaded>
      </Card>
    </>
  )
}
