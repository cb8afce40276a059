/** Who may read what. Every way of reading the ledger asks these same functions. */
import type { Key } from './keys.js'
import type { Audience, TableManifest } from './manifest.js'

interface Reader {
  readonly id: string
  readonly member: string
  readonly roles: readonly string[]
  /** It reads under a grant with this list of contracts, and so oversees nothing. */
  readonly contracts?: readonly string[]
}

const OVERSEER_ROLES = ['node', 'observer', 'officer', 'auditor']

/** Nodes, observers, officers and auditors may read every table, block and event. */
export function isOverseer({ roles, contracts }: Reader): boolean {
  return !contracts && roles.some((role) => OVERSEER_ROLES.includes(role))
}

export function isInAudience({ id, member, roles }: Reader, audience: Audience): boolean {
  if (audience === 'everyone') return true
  return audience.some((grantee) =>
    typeof grantee === 'string'
      ? grantee === id || grantee === member
      : roles.includes(grantee.role) && (grantee.member ?? member) === member,
  )
}

/** With no key, whether the reader may read all of the table. */
export function mayReadRow(reader: Reader, { read }: Pick<TableManifest, 'read'>, key?: Key): boolean {
  if (isOverseer(reader)) return true
  if (read !== 'owner') return isInAudience(reader, read)
  return (Array.isArray(key) ? key[0] : key) === reader.id
}

export function mayReadEvent(reader: Reader, { to }: { readonly to: readonly string[] | null }): boolean {
  return to === null || isOverseer(reader) || isInAudience(reader, to)
}
