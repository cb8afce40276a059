import { accountOf, decodeValue, encodeValue, LEDGER, type FunctionManifest } from '@psephos/core'
import type { Change, ContractRow, KeyDetail } from '@psephos/node/explorer-api'
import { Link } from 'wouter'
import { ONCE, useRead } from '../../node/ask.js'
import { to } from '../../node/links.js'
import { useReader } from '../../node/reader.js'
import { Card, Facts, Loaded, Missing, Pager, Title, useParameter } from '../../widgets/page.js'
import { Table } from '../../widgets/table.js'
import { BlockLink, Id, Tags, Text, whole } from '../../widgets/text.js'
import { TransactionLink } from '../../widgets/transactions.js'
import { Tables } from '../state/state.js'
import { Sources } from './code.js'
import { ContractLinks, governedBy } from './contracts.js'
import { QueryForm } from './query-form.js'
import { audienceOf, Type } from './schema.js'
import { Upgrades } from './upgrades.js'

function Functions({ title, functions }: { title: string; functions: Readonly<Record<string, FunctionManifest>> }) {
  if (Object.keys(functions).length === 0) return null
  return (
    <Card title={title}>
      <Table
        stacked
        rows={Object.entries(functions)}
        columns={[
          { name: 'Name', cell: ([name]) => <Text>{name}</Text>, look: 'lead' },
          { name: 'Arguments', cell: ([, { args }]) => <Type schema={args} /> },
          { name: 'Open to', cell: ([, { allow }]) => <Text>{audienceOf(allow)}</Text>, look: 'lead muted' },
        ]}
      />
    </Card>
  )
}

function recordsIn({ rows }: KeyDetail) {
  return rows.flatMap(({ value, height, by }) =>
    typeof value === 'string' ? { ...(decodeValue(value) as { version: number; code: string }), height, by } : [],
  )
}

/** With no transaction, a row is of the genesis, or all that pruning has left of the record's past. */
function Deployed({ by, height }: Pick<Change, 'by' | 'height'>) {
  if (by) return <TransactionLink id={by.id} />
  return height === 0 ? <BlockLink height={0} /> : `by block ${whole(height)}`
}

/** A contract's record also changes when a policy or an index does, so only changes of code are listed. */
function Versions({ name }: { name: string }) {
  const record = { contract: '_registry', table: 'contracts', key: encodeValue(name) }
  const read = useRead('key', { ...record, from: useParameter('from') })
  const next = read.data?.next
  // Whether the page's last row changed the code shows only in the row after it.
  const following = useRead('key', { ...record, from: next }, { ...ONCE, enabled: next !== undefined })
  return (
    <Card title="Versions">
      <Loaded read={next === undefined ? read : following}>
        {() => {
          const records = recordsIn(read.data!)
          const earlier = next === undefined ? undefined : recordsIn(following.data!)[0]
          return (
            <>
              <Table
                rows={records.filter(({ code }, at) => code !== (records[at + 1] ?? earlier)?.code)}
                empty={next ? 'None on this page.' : 'Its deployment is in no block that this node holds.'}
                columns={[
                  { name: 'Version', cell: ({ version }) => version },
                  { name: 'Code', cell: ({ code }) => <Id href={to.code(code)}>{code}</Id> },
                  { name: 'Deployed', cell: (row) => <Deployed {...row} /> },
                ]}
              />
              <Pager next={next} />
            </>
          )
        }}
      </Loaded>
    </Card>
  )
}

function Contract({ contract, all }: { contract: ContractRow; all: ContractRow[] }) {
  const { name, kind, version, code, policies, manifest } = contract
  const { seesAll } = useReader()
  const isPolicy = kind === 'policy'
  return (
    <>
      <Title
        name={name}
        within={[isPolicy ? 'Policy' : 'Contract', '/contracts']}
        badge={<span className="tag">version {version}</span>}
      >
        <Id full>{code}</Id>
      </Title>
      <Upgrades of={{ contract: name }} />
      <div className="columns">
        <div className="stack">
          <Functions title="Methods" functions={manifest.methods} />
          <Functions title="Queries" functions={manifest.queries} />
          {Object.keys(manifest.tables).length > 0 && (
            <Card title="State">
              <Tables manifest={manifest} />
            </Card>
          )}
          {seesAll && <Sources code={code} />}
        </div>
        <div className="stack">
          {Object.keys(manifest.queries).length > 0 && <QueryForm manifest={manifest} />}
          {!isPolicy && (
            <Card title="In its own name">
              <Facts
                facts={{
                  Account: <Text>{accountOf(name)}</Text>,
                  Jobs: <Link href={to.jobs(name)}>What it has scheduled</Link>,
                }}
              />
            </Card>
          )}
          <Card title={isPolicy ? 'Policy' : 'Policies'}>
            <Facts
              facts={
                isPolicy
                  ? {
                      Governs: <ContractLinks names={governedBy(contract, all)} />,
                      Hooks: <Tags names={manifest.hooks} />,
                      Settings: <Type schema={manifest.settings} />,
                    }
                  : {
                      'Governed by': <ContractLinks names={policies} />,
                      'Callable by': manifest.callableBy.length > 0 && <ContractLinks names={manifest.callableBy} />,
                    }
              }
            />
          </Card>
          {seesAll && <Versions name={name} />}
        </div>
      </div>
    </>
  )
}

export function ContractPage({ name }: { name: string }) {
  return (
    <Loaded read={useRead('contracts')}>
      {(all) => {
        const contract = all.find((one) => one.name === name)
        if (contract) return <Contract contract={contract} all={all} />
        if (name === LEDGER) {
          return (
            <Missing title={LEDGER}>
              The node itself implements this contract: it enacts proposals, runs jobs and commits interactive
              transactions.
            </Missing>
          )
        }
        return (
          <Missing title="No such contract">
            Nothing is deployed as “<Text>{name}</Text>”.
          </Missing>
        )
      }}
    </Loaded>
  )
}
