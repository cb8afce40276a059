import type { Match } from '@psephos/node/explorer-api'
import { Link, Redirect } from 'wouter'
import { useRead } from '../node/ask.js'
import { addressOf, isHash, to } from '../node/links.js'
import { Card, Loaded, Title, useParameter } from '../widgets/page.js'
import { Table } from '../widgets/table.js'
import { Text, whole } from '../widgets/text.js'
import { RowLink } from '../widgets/value.js'

function Found({ match }: { match: Match }) {
  if (match.kind === 'key') return <RowLink contract={match.contract} table={match.table} keyText={match.key} />
  const label = match.kind === 'block' ? whole(match.height) : 'id' in match ? match.id : match.name
  return <Link href={addressOf(match)}>{label}</Link>
}

export function SearchPage() {
  const text = useParameter('q') ?? ''
  const read = useRead('search', { text })
  // An earlier answer may be in the cache, from before the thing existed.
  const matches = read.isFetchedAfterMount ? read.data : undefined
  const only =
    matches?.length === 1
      ? matches[0]
      : matches?.find((match) => 'name' in match && match.kind !== 'user' && match.name === text)
  if (only) return <Redirect href={addressOf(only)} replace />
  if (matches?.length === 0 && isHash(text.toLowerCase())) return <Redirect href={to.transaction(text)} replace />
  return (
    <>
      <Title name="Search">
        Results for “<Text>{text}</Text>”
      </Title>
      <Card>
        <Loaded read={read}>
          {(rows) => (
            <Table
              rows={rows}
              columns={[
                { name: 'Kind', cell: ({ kind }) => kind, look: 'tight muted' },
                { name: 'Match', cell: (match) => <Found match={match} /> },
              ]}
              empty={
                <>
                  Nothing matches. Search by a whole id or hash, a block’s height, the start of a user’s id, a
                  contract’s name, or a whole key, also as <code>contract/table/key</code>.
                </>
              }
            />
          )}
        </Loaded>
      </Card>
    </>
  )
}
