import { encodeValue, USER_PATTERN } from '@psephos/core'
import { Link } from 'wouter'
import { useContractQuery, useRead } from '../../node/ask.js'
import { to } from '../../node/links.js'
import { useReader } from '../../node/reader.js'
import { useNetwork } from '../../trust/network.js'
import { Badge } from '../../widgets/badge.js'
import { Card, Facts, Loaded, Missing, Pager, Title, useParameter } from '../../widgets/page.js'
import { Id, MemberLink, Tags, Text } from '../../widgets/text.js'
import { NoneSealed, Transactions } from '../../widgets/transactions.js'

export interface User {
  id: string
  member: string
  key: string
  roles: string[]
  revoked?: boolean
}

/** A member's users lose their standing with it, though their own rows do not change. */
export function Standing({ user: { member, revoked } }: { user: User }) {
  const isMember = useNetwork().epochs.current.members.some(({ name }) => name === member)
  return <Badge state={revoked ? 'revoked' : isMember ? 'active' : 'member removed'} />
}

function Activity({ id }: { id: string }) {
  return (
    <Card title="Transactions" aside="Sealed, latest first">
      <Loaded read={useRead('transactions', { caller: id, from: useParameter('from') })}>
        {({ rows, next }) => (
          <>
            <Transactions rows={rows} omit="Caller" empty={<NoneSealed next={next} />} />
            <Pager next={next} />
          </>
        )}
      </Loaded>
    </Card>
  )
}

export function UserPage({ id }: { id: string }) {
  const enabled = USER_PATTERN.test(id)
  const reader = useReader()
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
          <Title name={id} within={['User', to.member(user!.member)]} badge={<Standing user={user!} />} />
          <div className="columns">
            {(reader.seesAll || reader.user === id) && <Activity id={id} />}
            <Card title="Principal">
              <Facts
                facts={{
                  Member: <MemberLink name={user!.member} />,
                  Roles: <Tags names={user!.roles} none="none" />,
                  Key: <Id>{user!.key}</Id>,
                  History: reader.seesAll && (
                    <Link href={to.key('_identity', 'users', encodeValue(id))}>Earlier keys and roles</Link>
                  ),
                }}
              />
            </Card>
          </div>
        </>
      )}
    </Loaded>
  )
}
