import { setImmediate as nextTurn } from 'node:timers/promises'
import { isPlainObject, quote, type Descriptor } from '@psephos/core'
import type { LedgerNames } from './ledger-names.js'
import { isMisspelling, suggestion } from './nearest.js'

/** Each is compared with every user. A long block list may well name many who were never enrolled. */
const NAMES_COMPARED = 100

export interface Party {
  type: 'user' | 'member'
  name: string
}

/** The settings need not fit the schema. */
function partiesIn(schema: Descriptor, json: unknown): Party[] {
  const items = Array.isArray(json) ? json : []
  const fields = isPlainObject(json) ? json : {}
  switch (schema.type) {
    case 'user':
    case 'member':
      return typeof json === 'string' ? [{ type: schema.type, name: json }] : []
    case 'optional':
      return partiesIn(schema.of, json)
    case 'array':
    case 'record':
      return [...items, ...Object.values(fields)].flatMap((item) => partiesIn(schema.of, item))
    case 'tuple':
      return schema.items.flatMap((item, at) => partiesIn(item, items[at]))
    case 'object':
      return Object.entries(schema.fields).flatMap(([name, field]) => partiesIn(field, fields[name]))
    default:
      return []
  }
}

/** The users and members that settings name, and the ledger has never had. */
export async function unknownParties(schema: Descriptor, settings: unknown, names: LedgerNames): Promise<Party[]> {
  const unknown: Party[] = []
  for (const [at, party] of partiesIn(schema, settings).entries()) {
    if (!(await names.hasHad(party.type, party.name))) unknown.push(party)
    if (at % 1000 === 999) await nextTurn()
  }
  return unknown
}

/** What is wrong with the first of these that looks like a slip for someone who exists. */
export async function findMisspelt(unknown: readonly Party[], names: LedgerNames): Promise<string | undefined> {
  for (const { type, name } of unknown.slice(0, NAMES_COMPARED)) {
    const known = type === 'user' ? await names.users() : names.members
    const meant = known.filter((other) => isMisspelling(name, other) || other.split('@')[0] === name.split('@')[0])
    if (meant.length > 0) return `no ${type} is named ${quote(name)}${suggestion(name, meant)}`
    await nextTurn()
  }
  return undefined
}
