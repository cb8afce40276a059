import { isBuiltIn, type Manifest } from '@psephos/core'
import { Link } from 'wouter'
import { useRead } from '../../node/ask.js'
import { to } from '../../node/links.js'
import { Card, Loaded, Title } from '../../widgets/page.js'
import { Table } from '../../widgets/table.js'
import { Text } from '../../widgets/text.js'
import { audienceOf, Type } from '../contracts/schema.js'

export function Tables({ manifest: { name: contract, tables } }: { manifest: Manifest }) {
  return (
    <Table
      stacked
      rows={Object.entries(tables)}
      columns={[
        { name: 'Table', cell: ([name]) => <Link href={to.table(contract, name)}>{name}</Link>, look: 'lead' },
        { name: 'Holds', cell: ([, { kind, value }]) => (kind === 'table' ? <Type schema={value} /> : `a ${kind}`) },
        { name: 'Also read by', cell: ([, { read }]) => <Text>{audienceOf(read)}</Text>, look: 'lead muted' },
      ]}
    />
  )
}

export function StatePage() {
  return (
    <>
      <Title name="State">Every contract’s tables. Nodes, officers and auditors may read them all.</Title>
      <Loaded read={useRead('contracts')}>
        {(all) =>
          all
            .filter(({ manifest }) => Object.keys(manifest.tables).length > 0)
            .sort((a, b) => Number(isBuiltIn(a.name)) - Number(isBuiltIn(b.name)))
            .map(({ name, manifest }) => (
              <Card key={name} title={name} aside={isBuiltIn(name) && 'Built in'}>
                <Tables manifest={manifest} />
              </Card>
            ))
        }
      </Loaded>
    </>
  )
}
