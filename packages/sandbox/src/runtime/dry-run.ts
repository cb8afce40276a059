import { encodeKey, encodeValue, own, type Key, type Manifest } from '@psephos/core'
import { BuildError } from '../build/index.js'
import { canRead } from './built-in/compatible.js'
import { RowCheck } from './built-in/stored-rows.js'
import { tablesToUpgrade } from './built-in/table-upgrades.js'
import { scopeForRows } from './calls/host.js'
import type { Built } from './code/build.js'
import { tableAsDeployed, type Catalog } from './code/catalog.js'
import { outcomeOf } from './failed.js'

export interface TableTrial {
  table: string
  /** Gives why this row would keep the code from going live, if it would. Each row is to be given once. */
  problemWith(key: Key, value: unknown): string | undefined
}

/**
 * For each deployed table whose rows could stand in the way of this code, what tries them as the replicas would.
 * @throws BuildError if it cannot replace what is deployed, whatever the rows
 */
export function planDryRun(catalog: Catalog, { code, artifact, manifest }: Built, deployed: Manifest): TableTrial[] {
  const { name, kind, version } = manifest
  if (kind !== deployed.kind) throw new BuildError(`${name} is deployed as a ${deployed.kind}`)
  if (version < deployed.version)
    throw new BuildError(`${name}: version ${version} is below the deployed ${deployed.version}`)
  let upgraded: string[]
  try {
    upgraded = tablesToUpgrade(manifest, deployed)
  } catch (error) {
    throw new BuildError(outcomeOf(error).message)
  }
  const loaded = catalog.programs.load(code, artifact)

  return Object.entries(deployed.tables).flatMap(([table, before]): TableTrial | [] => {
    const after = own(manifest.tables, table)
    if (after?.kind !== before.kind)
      return { table, problemWith: () => `would be lost: ${table} must stay a ${before.kind}` }
    const fits = canRead(after.key, before.key) && canRead(after.value, before.value)
    if (fits && !upgraded.includes(table) && encodeValue(after.indexes) === encodeValue(before.indexes)) return []
    const target = tableAsDeployed(manifest, table, 0)
    const check = new RowCheck(
      target,
      upgraded.includes(table) ? { loaded, from: deployed.version, table: target, replaces: before } : undefined,
    )
    return {
      table,
      problemWith: (key, value) =>
        check.flawOf(scopeForRows(catalog), target.prefix + encodeKey(key), encodeValue(value))?.problem,
    }
  })
}
