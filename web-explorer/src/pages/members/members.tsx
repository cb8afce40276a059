import type { Member } from '@psephos/core'
import type { Mark } from '@psephos/node/explorer-api'
import { describeTolerance } from '@psephos/sdk/governance/tolerance'
import { useContractQuery, useRead } from '../../node/ask.js'
import { useReader } from '../../node/reader.js'
import { useNetwork } from '../../trust/network.js'
import { Card, Loaded, Title } from '../../widgets/page.js'
import { Table, type Column } from '../../widgets/table.js'
import { counted, Id, MemberLink, whole } from '../../widgets/text.js'
import { Health } from './health.js'
import { ABSENT, Misbehaviour, spanOf, type Board } from './record.js'

export function MembersPage() {
  const { members, quorums, faults, epoch } = useNetwork().epochs.current
  const { seesAll } = useReader()
  const read = useRead('votes', {}, { everyMs: 5000, enabled: seesAll })
  const boards = useContractQuery<Board[]>('_identity', 'boards', {}).data
  function tally(name: string, look: string, ...marks: Mark[]): Column<Member> {
    function cell(member: Member) {
      const counts = read.data?.members.find((one) => one.member === member.name)?.marks
      const count = marks.reduce((sum, mark) => sum + (counts?.[mark] ?? 0), 0)
      return <span className={count === 0 ? 'muted' : undefined}>{whole(count)}</span>
    }
    return { name, cell, look: `number ${look}` }
  }
  function board({ name }: Member): string | undefined {
    const found = boards?.find(({ member }) => member === name)
    return found && `${found.threshold} of ${counted(found.officers.length, 'officer')}`
  }
  const name: Column<Member> = { name: 'Member', cell: ({ name }) => <MemberLink name={name} /> }
  const facts: Column<Member>[] = [
    { name: 'Node key', cell: ({ key }) => <Id>{key}</Id>, look: 'wide' },
    { name: 'Acts by', cell: board, look: 'wide' },
  ]
  return (
    <>
      <Title name="Members">
        In epoch {epoch}, {describeTolerance(quorums.n, faults)} It needs {counted(quorums.commit, 'approval')}.
        {seesAll && ' Open a member for its users.'}
      </Title>
      {!seesAll ? (
        <Card title="Committee">
          <Table rows={members} columns={[name, ...facts]} />
        </Card>
      ) : (
        <Loaded read={read}>
          {(record) => (
            <>
              <Card title="Committee" aside={spanOf(record)}>
                <Table
                  rows={members}
                  columns={[
                    name,
                    { name: 'Health', cell: ({ name }) => <Health member={name} /> },
                    ...facts,
                    tally('Approved', 'wide', 'approved'),
                    tally('Objected', '', 'objected'),
                    tally('Other', 'wide', 'aborted', 'differed'),
                    tally(ABSENT, 'wide', 'absent'),
                  ]}
                />
              </Card>
              <Misbehaviour record={record} />
            </>
          )}
        </Loaded>
      )}
    </>
  )
}
