import { useState, type ReactNode } from 'react'
import { Empty } from './page.js'
import { whole } from './text.js'

const SHOWN_ROWS = 100

export interface Column<Row> {
  name: string
  cell(row: Row): ReactNode
  /** `number` aligns right, `tight` takes no spare width, and `wide` is left out on a phone. */
  look?: string
}

interface Props<Row> {
  rows: readonly Row[]
  columns: Column<Row>[]
  keyOf?(row: Row): string | number
  empty?: ReactNode
  /** On a phone, puts each cell on a line of its own: for cells that may hold long values. */
  stacked?: boolean
}

export function Table<Row>({ rows, columns, keyOf, empty, stacked }: Props<Row>) {
  const [shown, setShown] = useState(SHOWN_ROWS)
  if (rows.length === 0) return <Empty>{empty}</Empty>
  return (
    <>
      <table className={stacked ? 'stacked' : undefined}>
        <thead>
          <tr>
            {columns.map(({ name, look }) => (
              <th key={name} className={look} scope="col">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, shown).map((row, at) => (
            <tr key={keyOf?.(row) ?? at}>
              {columns.map(({ name, look, cell }) => (
                <td key={name} className={look} data-name={name}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > shown && (
        <div className="pager">
          <button onClick={() => setShown(2 * shown)}>Show more of {whole(rows.length)}</button>
        </div>
      )}
    </>
  )
}
