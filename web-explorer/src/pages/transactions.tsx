import { useRead } from '../node/ask.js'
import { useReader } from '../node/reader.js'
import { Card, Loaded, Pager, Tabs, Title, useParameter } from '../widgets/page.js'
import { NoneSealed, Transactions } from '../widgets/transactions.js'

export function TransactionsPage() {
  const isRejected = useParameter('state') === 'rejected'
  const from = useParameter('from')
  const read = useRead(isRejected ? 'rejections' : 'transactions', { from })
  const { seesAll } = useReader()
  return (
    <>
      <Title name={seesAll ? 'Transactions' : 'Your transactions'}>
        {isRejected
          ? 'Those that members objected to, and that have not committed. They are in no block: this node keeps the latest that it saw.'
          : seesAll
            ? 'The sealed ledger, latest first.'
            : 'Those that are sealed, latest first.'}
      </Title>
      <Tabs
        tabs={{ 'On the ledger': '/transactions', Rejected: '/transactions?state=rejected' }}
        current={isRejected ? 'Rejected' : 'On the ledger'}
      />
      <Card>
        <Loaded read={read}>
          {({ rows, next, previous }) => (
            <>
              <Transactions
                rows={rows}
                omit={isRejected ? 'Block' : undefined}
                empty={
                  isRejected ? (
                    from || next ? (
                      'None on this page.'
                    ) : (
                      'This node holds none.'
                    )
                  ) : (
                    <NoneSealed
                      next={next}
                      none={seesAll ? 'No transaction has been sealed yet.' : 'None of yours has been sealed.'}
                    />
                  )
                }
              />
              <Pager next={next} previous={previous} />
            </>
          )}
        </Loaded>
      </Card>
    </>
  )
}
