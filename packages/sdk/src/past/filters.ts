/**
 * A key or name that cannot match would pass for a quiet row or table. Earlier code may have had other schemas, so
 * these errors are thrown only once the past has been found to hold nothing.
 */
import { checkValue, LEDGER, own, quote, type Key, type Manifest } from '@psephos/core/values'
import { query } from '../calls/query.js'
import { encodeCall, faithfully } from '../calls/values.js'
import type { Caller } from '../connection/caller.js'
import type { Wait } from '../connection/wait.js'
import { invalidArgument, type PsephosError } from '../error.js'
import type { StreamKind } from './cursor.js'

/** It needs no more members than the past itself does. */
export function manifestOf(caller: Caller, name: string, wait: Wait): Promise<Manifest> {
  const call = encodeCall({ contract: LEDGER, method: 'manifest', args: { name } })
  return query(caller, call, wait, undefined, 'oneCorrect') as Promise<Manifest>
}

export function checkKey({ name, tables }: Manifest, table: string, key: Key): void {
  const schema = own(tables, table)?.key
  if (schema) faithfully(`the key of ${name}.${table}`, () => checkValue(schema, key))
}

/** A contract that declares no events may emit any. */
export function errorOfName(manifest: Manifest, kind: StreamKind, name: string): PsephosError | undefined {
  const [option, what, declared] =
    kind === 'events' ? (['name', 'event', manifest.events] as const) : (['table', 'table', manifest.tables] as const)
  if (!declared || Object.hasOwn(declared, name)) return undefined
  const known = Object.keys(declared).join(', ') || 'none'
  return invalidArgument(option, `${manifest.name} has no ${what} named ${quote(name)}; it has: ${known}`)
}
