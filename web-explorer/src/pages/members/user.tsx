import { encodeValue, USER_PATTERN } from '@psephos/core'
import { Link } from 'wouter'
import { useContractQuery, useRead } from '../../node/ask.js'
import { to } from '../../node/links.js'
import { Badge } from '../../widgets/badge.js'
import { Card, Facts, Loaded, Missing, Pager, Title, useParameter } from '../../widgets/page.js'
import { Id, MemberLink, Tags, Text } from '../../widgets/text.js'
import { Transactions } from '../../widgets/transactions.js'

export interface User {
  id: string
  member: string
  key: string
  roles: string[]
  revoked?: boolean
}

function Activity({ id }: { id: string }) {
  return (
    <Card title="Transactions" aside="Sealed, latest first">
      <Loaded read={useRead('transactions', { caller: id, from: useParameter('from') })}>
        {({ rows, next }) => (
          <>
            <Transactions
              rows={rows}
              omit="Caller"
              empty={next ? 'None in this stretch of the ledger. There may be older ones.' : 'None.'}
            />
            <Pager next={next} />
          </>
        )}
      </Loaded>
    </Card>
  )
}

export function UserPage({ id }: { id: string }) {
  const enabled = USER_PATTERN.test(id)
  const read = useContractQuery<User>('_identity', 'user', { id }, { enabled })
  if (!enabled || read.data === null) {
    return (
      <Missing title="No such user">
        No one is enrolled as “<Text>{id}</Text>”.
      </Missing>
    )
  }
  return (
    <Loaded read={read}>
      {(user) => (
        <>
          <Title
            name={id}
            within={['User', to.member(user!.member)]}
            badge={<Badge state={user!.revoked ? 'revoked' : 'active'} />}
          />
          <div className="columns">
            <Activity id={id} />
            <Card title="Principal">
              <Facts
                facts={{
                  Member: <MemberLink name={user!.member} />,
                  Roles: <Tags names={user!.roles} none="none" />,
                  Key: <Id>{user!.key}</Id>,
                  History: <Link href={to.key('_identity', 'users', encodeValue(id))}>Earlier keys and roles</Link>,
                }}
              />
            </Card>
          </div>
        </>
      )}
    </Loaded>
  )
}
