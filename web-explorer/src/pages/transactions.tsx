import { useRead } from '../node/ask.js'
import { Card, Loaded, Pager, Tabs, Title, useParameter } from '../widgets/page.js'
import { Transactions } from '../widgets/transactions.js'

export function TransactionsPage() {
  const isRejected = useParameter('state') === 'rejected'
  const from = useParameter('from')
  const read = useRead(isRejected ? 'rejections' : 'transactions', { from })
  return (
    <>
      <Title name="Transactions">
        {isRejected
          ? 'Those that members voted down. They are in no block: this node keeps the latest, with their certificates.'
          : 'The sealed ledger, latest first.'}
      </Title>
      <Tabs
        tabs={{ 'On the ledger': '/transactions', Rejected: '/transactions?state=rejected' }}
        current={isRejected ? 'Rejected' : 'On the ledger'}
      />
      <Card>
        <Loaded read={read}>
          {({ rows, next }) => (
            <>
              <Transactions
                rows={rows}
                omit={isRejected ? 'Block' : undefined}
                empty={isRejected ? 'Members have rejected nothing.' : 'No transaction has been sealed yet.'}
              />
              <Pager next={next} />
            </>
          )}
        </Loaded>
      </Card>
    </>
  )
}
