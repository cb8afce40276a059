import { isBuiltIn } from '@psephos/core'
import type { ContractRow } from '@psephos/node/explorer-api'
import { Link } from 'wouter'
import { useRead } from '../../node/ask.js'
import { to } from '../../node/links.js'
import { Card, Loaded, Title } from '../../widgets/page.js'
import { Table, type Column } from '../../widgets/table.js'
import { Id } from '../../widgets/text.js'

export function ContractLinks({ names }: { names: readonly string[] }) {
  if (names.length === 0) return <span className="muted">none</span>
  return (
    <span className="tags">
      {names.map((name) => (
        <Link key={name} href={to.contract(name)}>
          {name}
        </Link>
      ))}
    </span>
  )
}

function columns(relation: string, related: (row: ContractRow) => readonly string[]): Column<ContractRow>[] {
  return [
    { name: 'Name', cell: ({ name }) => <ContractLinks names={[name]} />, look: 'lead' },
    { name: relation, cell: (row) => <ContractLinks names={related(row)} /> },
    { name: 'Code', cell: ({ code }) => <Id href={to.code(code)}>{code}</Id>, look: 'tight wide' },
    { name: 'Version', cell: ({ version }) => version, look: 'number tight' },
  ]
}

const CONTRACT = columns('Governed by', ({ policies }) => policies)

/** A policy that has been retired still names contracts, and governs none. */
export function governedBy({ name }: ContractRow, all: readonly ContractRow[]): string[] {
  return all.filter(({ policies }) => policies.includes(name)).map((contract) => contract.name)
}

export function ContractsPage() {
  const read = useRead('contracts')
  return (
    <>
      <Title name="Contracts">The code that the members have approved.</Title>
      <Loaded read={read}>
        {(all) => (
          <>
            <Card title="Contracts">
              <Table
                rows={all.filter(({ kind, name }) => kind === 'contract' && !isBuiltIn(name))}
                columns={CONTRACT}
                empty={
                  <>
                    None is deployed. Propose one with <code>psephos contract deploy</code>.
                  </>
                }
              />
            </Card>
            <Card title="Policies">
              <Table
                rows={all.filter(({ kind }) => kind === 'policy')}
                columns={columns('Governs', (policy) => governedBy(policy, all))}
                empty="None is deployed."
              />
            </Card>
            <Card title="Built in">
              <Table rows={all.filter(({ name }) => isBuiltIn(name))} columns={CONTRACT.toSpliced(1, 1)} />
            </Card>
          </>
        )}
      </Loaded>
    </>
  )
}
