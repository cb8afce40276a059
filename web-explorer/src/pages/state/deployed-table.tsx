import { own, type TableManifest } from '@psephos/core'
import type { ReactNode } from 'react'
import { useRead } from '../../node/ask.js'
import { Loaded, Missing } from '../../widgets/page.js'
import { Text } from '../../widgets/text.js'

interface Props {
  contract: string
  table: string
  children(manifest: TableManifest): ReactNode
}

/** Only a table that exists gets a page. */
export function DeployedTable({ contract, table, children }: Props) {
  return (
    <Loaded read={useRead('contracts')}>
      {(all) => {
        const manifest = own(all.find(({ name }) => name === contract)?.manifest.tables ?? {}, table)
        if (manifest) return children(manifest)
        return (
          <Missing title="No such table">
            No deployed contract has “<Text>{`${contract}.${table}`}</Text>”.
          </Missing>
        )
      }}
    </Loaded>
  )
}
