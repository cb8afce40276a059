import type { Descriptor, TableManifest } from '@psephos/core'
import { rangesStarting } from '@psephos/node/explorer-api'
import { useMemo, type FormEvent } from 'react'
import { Link, useLocation } from 'wouter'
import { useRead } from '../../node/ask.js'
import { to } from '../../node/links.js'
import { useReader } from '../../node/reader.js'
import { Card, Loaded, Pager, Problem, Title, useParameter } from '../../widgets/page.js'
import { Table } from '../../widgets/table.js'
import { KeyText, StoredValue } from '../../widgets/value.js'
import { DeployedTable } from './deployed-table.js'

interface Name {
  contract: string
  table: string
}

/** Why no key of this type can start that way, if none can. */
function problemOf(prefix: string, schema: Descriptor): Error | undefined {
  try {
    return void rangesStarting(prefix, schema)
  } catch (error) {
    return error as Error
  }
}

function Rows({ contract, table, manifest }: Name & { manifest: TableManifest }) {
  const [path, navigate] = useLocation()
  const prefix = useParameter('prefix') ?? ''
  const problem = useMemo(() => problemOf(prefix, manifest.key), [prefix, manifest])
  const after = useParameter('after')
  const read = useRead('table', { contract, table, prefix, after }, { enabled: !problem })
  const isOwnOnly = !useReader().seesAll && manifest.read === 'owner'
  const none = prefix ? 'No key starts that way.' : isOwnOnly ? 'None is yours.' : 'It is empty.'
  function filter(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault()
    navigate(`${path}?${new URLSearchParams({ prefix: new FormData(event.currentTarget).get('prefix') as string })}`)
  }
  const form = (
    <form className="inline" onSubmit={filter}>
      <input
        key={prefix}
        name="prefix"
        defaultValue={prefix}
        aria-label="Keys that start with"
        placeholder="Keys that start with"
      />
      <button>Filter</button>
    </form>
  )
  return (
    <>
      <Title name={`${contract}.${table}`} within={['State', '/state']}>
        A {manifest.kind} of <Link href={to.contract(contract)}>{contract}</Link>. Open a key for its history.
      </Title>
      <Card title={isOwnOnly ? 'Your rows' : 'Rows'} aside={form}>
        {problem ? (
          <Problem error={problem} />
        ) : (
          <Loaded read={read}>
            {({ rows, next }) => (
              <>
                <Table
                  stacked
                  rows={rows}
                  keyOf={({ key }) => key}
                  empty={after ? 'There are no more.' : none}
                  columns={[
                    {
                      name: 'Key',
                      look: 'lead',
                      cell: ({ key }) => (
                        <Link href={to.key(contract, table, key)}>
                          <KeyText text={key} />
                        </Link>
                      ),
                    },
                    { name: 'Value', cell: ({ value }) => <StoredValue text={value} /> },
                  ]}
                />
                <Pager next={next} name="after" label="Next" />
              </>
            )}
          </Loaded>
        )}
      </Card>
    </>
  )
}

export function TablePage({ contract, table }: Name) {
  return (
    <DeployedTable contract={contract} table={table}>
      {(manifest) => <Rows contract={contract} table={table} manifest={manifest} />}
    </DeployedTable>
  )
}
