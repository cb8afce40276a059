import { MEMBER_PATTERN, type Member } from '@psephos/core'
import type { Mark, VotingRecord } from '@psephos/node/explorer-api'
import { useContractQuery, useRead } from '../../node/ask.js'
import { useReader } from '../../node/reader.js'
import { useNetwork } from '../../trust/network.js'
import { MARKS } from '../../votes/pebbles.js'
import { Badge } from '../../widgets/badge.js'
import { Card, Facts, Loaded, Missing, Pager, Title, useParameter } from '../../widgets/page.js'
import { Table } from '../../widgets/table.js'
import { counted, Id, Tags, Text, UserLink, whole } from '../../widgets/text.js'
import { Ago } from '../../widgets/time.js'
import { TransactionLink } from '../../widgets/transactions.js'
import { Health } from './health.js'
import { ABSENT, Misbehaviour, spanOf, type Board } from './record.js'
import { Standing, type User } from './user.js'

function Users({ member }: { member: string }) {
  const read = useContractQuery<{ users: User[]; next?: string }>('_identity', 'users', {
    member,
    after: useParameter('after'),
  })
  return (
    <Card title="Users">
      <Loaded read={read}>
        {(page) => (
          <>
            <Table
              rows={page!.users}
              empty="It has enrolled no one."
              columns={[
                { name: 'User', cell: ({ id }) => <UserLink id={id} /> },
                { name: 'Roles', cell: ({ roles }) => <Tags names={roles} /> },
                { name: 'Key', cell: ({ key }) => <Id>{key}</Id>, look: 'wide' },
                { name: 'Principal', cell: (user) => <Standing user={user} /> },
              ]}
            />
            <Pager next={page!.next} name="after" label="Next" />
          </>
        )}
      </Loaded>
    </Card>
  )
}

function Record({ member, record }: { member: string; record: VotingRecord }) {
  const own = record.members.find((one) => one.member === member)
  if (!own) return null
  return (
    <Card title="Voting record" aside={spanOf(record)}>
      <dl className="tallies">
        {Object.entries(MARKS).map(([mark, { label }]) => (
          <div key={mark}>
            <dt>{mark === 'absent' ? ABSENT : label}</dt>
            <dd>{whole(own.marks[mark as Mark])}</dd>
          </div>
        ))}
      </dl>
      <Table
        stacked
        rows={own.objections}
        empty="No certificate among them holds an objection of its."
        columns={[
          { name: 'Objected to', cell: ({ id }) => <TransactionLink id={id} />, look: 'tight' },
          { name: 'Reason', cell: ({ reason }) => <Text>{reason}</Text> },
          { name: 'Age', cell: ({ timeUs }) => <Ago timeMs={timeUs / 1000} />, look: 'number muted' },
        ]}
      />
    </Card>
  )
}

function Node({ member: { name, key, addresses } }: { member: Member }) {
  const { seesAll } = useReader()
  const board = useContractQuery<Board[]>('_identity', 'boards', {}).data?.find(({ member }) => member === name)
  return (
    <Card title="Node and officers">
      <Facts
        facts={{
          Health: seesAll && <Health member={name} />,
          'Node key': <Id>{key}</Id>,
          Addresses: (
            <code>
              <Text>{addresses.join('\n')}</Text>
            </code>
          ),
          'Acts by': board && `${board.threshold} of ${counted(board.officers.length, 'officer')}`,
          Officers: board?.officers.map((id) => (
            <div key={id}>
              <UserLink id={id} />
            </div>
          )),
        }}
      />
    </Card>
  )
}

export function MemberPage({ name }: { name: string }) {
  const { genesis, epochs } = useNetwork()
  const member = epochs.current.members.find((one) => one.name === name)
  const ever = [genesis.members, ...epochs.changes.map(({ header }) => header.nextMembers!)].flat()
  const { seesAll } = useReader()
  const read = useRead('votes', {}, { everyMs: 5000, enabled: seesAll })
  if (!MEMBER_PATTERN.test(name) || !ever.some((one) => one.name === name)) {
    return (
      <Missing title="No such member">
        No member is or was named “<Text>{name}</Text>”.
      </Missing>
    )
  }
  return (
    <>
      <Title name={name} within={['Member', '/members']} badge={!member && <Badge state="removed" />} />
      <div className="columns">
        {seesAll && (
          <div className="stack">
            <Loaded read={read}>{(record) => <Record member={name} record={record} />}</Loaded>
            <Users member={name} />
            {read.data && <Misbehaviour record={read.data} member={name} />}
          </div>
        )}
        {member && <Node member={member} />}
      </div>
    </>
  )
}
