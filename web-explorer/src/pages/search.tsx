import type { Match } from '@psephos/node/explorer-api'
import { Link, Redirect } from 'wouter'
import { useRead } from '../node/ask.js'
import { addressOf, isHash, to } from '../node/links.js'
import { Card, Loaded, Title, useParameter } from '../widgets/page.js'
import { Table } from '../widgets/table.js'
import { Id, Text, whole } from '../widgets/text.js'
import { RowLink } from '../widgets/value.js'

function Found({ match }: { match: Match }) {
  if (match.kind === 'key') return <RowLink contract={match.contract} table={match.table} keyText={match.key} />
  if ('id' in match)
    return (
      <Id full href={addressOf(match)}>
        {match.id}
      </Id>
    )
  const label =
    match.kind === 'block'
      ? whole(match.height)
      : match.kind === 'table'
        ? `${match.contract}.${match.table}`
        : match.name
  return <Link href={addressOf(match)}>{label}</Link>
}

export function SearchPage() {
  const text = useParameter('q') ?? ''
  const read = useRead('search', { text })
  // An earlier answer may be in the cache, from before the thing existed.
  const matches = read.isFetchedAfterMount ? read.data : undefined
  if (matches?.length === 1) return <Redirect href={addressOf(matches[0]!)} replace />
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
                {
                  name: 'Kind',
                  cell: (match) => (match.kind === 'key' && match.isDeleted ? 'deleted key' : match.kind),
                  look: 'tight muted',
                },
                { name: 'Match', cell: (match) => <Found match={match} /> },
              ]}
              empty={
                <>
                  Nothing matches. Search by an id or hash, or its first six digits; a block’s height; the start of a
                  user’s id; the name of a member, contract or table; or a whole key, also as{' '}
                  <code>contract.table key</code>.
                </>
              }
            />
          )}
        </Loaded>
      </Card>
    </>
  )
}
