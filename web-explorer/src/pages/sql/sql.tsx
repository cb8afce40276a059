import { isBuiltIn, type Manifest } from '@psephos/core'
import type { SqlRow } from '@psephos/sdk'
import { columnsOf } from '@psephos/sdk/sql/columns'
import { useQuery } from '@tanstack/react-query'
import { useEffect, useState, type FormEvent, type KeyboardEvent } from 'react'
import { Link, useLocation } from 'wouter'
import { answers, useRead } from '../../node/ask.js'
import { Download, DownloadText } from '../../widgets/download.js'
import { Card, Loaded, Problem, Title, useParameter } from '../../widgets/page.js'
import { Table } from '../../widgets/table.js'
import { Copy, counted, Text, whole } from '../../widgets/text.js'
import { Value } from '../../widgets/value.js'
import type { Ran } from './run.js'

/** After a #, so that no server or proxy sees it, or limits its length. */
const addressOf = (text: string, at?: string): string => `/sql${at ? `?at=${at}` : ''}#${encodeURIComponent(text)}`

function textInAddress(): string {
  return new URLSearchParams(`q=${location.hash.slice(1).replace(/[+&]/g, encodeURIComponent)}`).get('q')!
}

function Schema({ manifest: { name: contract, tables }, choose }: { manifest: Manifest; choose(text: string): void }) {
  return (
    <details open={!isBuiltIn(contract)}>
      <summary>{contract}</summary>
      {Object.entries(tables).map(([name, table]) => (
        <div key={name}>
          <button className="quiet" onClick={() => choose(`select * from "${contract}"."${name}" limit 100`)}>
            {contract}.{name}
          </button>
          <ul>
            {columnsOf(table).map(({ name, form }) => (
              <li key={name}>
                <Text>{name}</Text> <span className="muted">{form}</span>
              </li>
            ))}
          </ul>
        </div>
      ))}
    </details>
  )
}

function Result({ ran: { result, height, csv, json }, text }: { ran: Ran; text: string }) {
  const cellOf = (value: unknown) =>
    value === null ? (
      <span className="muted">NULL</span>
    ) : typeof value === 'string' ? (
      <Text>{value}</Text>
    ) : (
      <Value value={value} />
    )
  const block = height !== undefined && <Link href={addressOf(text, `${height}`)}>After block {whole(height)}</Link>
  return (
    <Card title={counted(result.rows.length, 'row')} aside={block}>
      <div className="sql-rows" tabIndex={0} role="region" aria-label="Rows">
        <Table<SqlRow>
          rows={result.rows}
          columns={result.columns.map((name) => ({ name, cell: (row) => cellOf(row[name]) }))}
          empty="No row matches."
        />
      </div>
      <div className="fields">
        <div className="actions">
          <DownloadText name="rows.csv" type="text/csv" text={csv}>
            CSV
          </DownloadText>
          <Download name="rows.json" json={json}>
            JSON
          </Download>
          <Copy text={() => location.href} label="Copy the link" />
        </div>
      </div>
    </Card>
  )
}

export function SqlPage() {
  const [, navigate] = useLocation()
  const at = useParameter('at')
  const [draft, setDraft] = useState(textInAddress)
  const [asked, setAsked] = useState({ text: draft, count: 0 })
  const key = ['sql statement', asked, at]
  const ran = useQuery({
    queryKey: key,
    queryFn: async ({ signal }) => (await import('./run.js')).runStatement(asked.text, at, signal),
    enabled: asked.text.trim() !== '',
    staleTime: Infinity,
    gcTime: 0,
    structuralSharing: false,
  })
  useEffect(() => {
    // A link that is pasted into this tab loads no page.
    function follow(): void {
      setDraft(textInAddress())
      setAsked(({ count }) => ({ text: textInAddress(), count: count + 1 }))
    }
    addEventListener('hashchange', follow)
    return () => removeEventListener('hashchange', follow)
  }, [])
  function run(text: string): void {
    setDraft(text)
    setAsked({ text, count: asked.count + 1 })
    navigate(addressOf(text), { replace: true })
  }
  function submit(event: FormEvent | KeyboardEvent): void {
    event.preventDefault()
    run(draft)
  }
  return (
    <>
      <Title name="SQL">One select, on the tables that you may read, as this node reports them.</Title>
      <div className="sql">
        <div>
          <Card>
            <form className="fields" onSubmit={submit}>
              <label>
                Statement
                <textarea
                  value={draft}
                  onChange={({ target }) => setDraft(target.value)}
                  onKeyDown={(event) => event.key === 'Enter' && (event.ctrlKey || event.metaKey) && submit(event)}
                  placeholder="select * from contract.table limit 100"
                  rows={6}
                  autoCapitalize="off"
                  spellCheck={false}
                />
              </label>
              <div className="actions">
                <button className="primary">Run</button>
                <button type="button" onClick={() => run(`explain ${draft.replace(/^\s*explain\s/i, '')}`)}>
                  Explain
                </button>
                <button
                  type="button"
                  hidden={!ran.isFetching}
                  onClick={() => void answers.cancelQueries({ queryKey: key })}
                >
                  Cancel
                </button>
              </div>
            </form>
          </Card>
          <div aria-live="polite">
            {ran.isFetching && <div className="loading" role="status" aria-label="Running" />}
            {ran.error && <Problem error={ran.error} />}
            {ran.data && <Result ran={ran.data} text={asked.text} />}
          </div>
        </div>
        <Card title="Tables">
          <Loaded read={useRead('contracts')}>
            {(all) =>
              all
                .filter(({ manifest }) => Object.keys(manifest.tables).length > 0)
                .sort((a, b) => Number(isBuiltIn(a.name)) - Number(isBuiltIn(b.name)))
                .map(({ name, manifest }) => <Schema key={name} manifest={manifest} choose={run} />)
            }
          </Loaded>
        </Card>
      </div>
    </>
  )
}
