import { decodeValue, encodeValue, isBuiltIn, keyRangeOf, stateKeyOf, type Hex } from '@psephos/core'
import type { Activity } from '../activity.js'
import { EXPLORER_LIMITS } from '../limits.js'
import type { ContractRow, Match } from '../shared/api.js'
import { keysFrom } from '../shared/keys.js'
import type { Source } from '../source.js'
import { contractsPage } from './contracts.js'
import { unsealed } from './lists.js'

const { pageRows } = EXPLORER_LIMITS
const USERS = '_identity/users/'

function* byHash(source: Source, activity: Activity, hash: Hex): Generator<Match> {
  const { archive, evidence, committee } = source.ledger
  const isKnown = archive.placeOf(hash) ?? evidence.rejectionOf(hash) ?? activity.discarded(hash)
  if (isKnown || [...unsealed(source)].some(([id]) => id === hash)) {
    yield { kind: 'transaction', id: hash }
  }
  const height = archive.heightOf(hash)
  if (height !== undefined) yield { kind: 'block', height }
  const state = source.ledger.state.at()
  if (state.get(stateKeyOf('_registry', 'code', hash)) !== undefined) yield { kind: 'code', id: hash }
  const member = committee.memberOf(hash)
  const holder = state.get(stateKeyOf('_identity', 'keys', hash))
  if (member) yield { kind: 'member', name: member.name }
  else if (holder) yield { kind: 'user', name: (decodeValue(holder) as { id: string }).id }
}

async function usersStarting(source: Source, prefix: string): Promise<Match[]> {
  const [from, to] = keyRangeOf({ prefix }, undefined, false)
  const rows = await source.ledger.state.read((state) =>
    state.scan({ from: USERS + from, to: USERS + to, limit: pageRows, reverse: false }),
  )
  return rows.map(([, text]) => ({ kind: 'user', name: (decodeValue(text) as { id: string }).id }))
}

/** `contract/table/key` looks in one table, and a bare key in every table but the built-in ones. */
function* byKey(source: Source, contracts: ContractRow[], typed: string): Generator<Match> {
  const state = source.ledger.state.at()
  for (const { name: contract, manifest } of contracts) {
    for (const [table, { key: schema }] of Object.entries(manifest.tables)) {
      const base = `${contract}/${table}/`
      const isNamed = typed.startsWith(base)
      if (isBuiltIn(contract) && !isNamed) continue
      for (const key of keysFrom(isNamed ? typed.slice(base.length) : typed, schema)) {
        if (state.get(stateKeyOf(contract, table, key)) === undefined) continue
        yield { kind: 'key', contract, table, key: encodeValue(key) }
      }
    }
  }
}

export async function search(source: Source, activity: Activity, typed: string): Promise<Match[]> {
  const { archive, committee } = source.ledger
  const text = typed.trim()
  const word = text.toLowerCase().toWellFormed()
  if (word === '') return []
  const hash = /^(?:0x)?([0-9a-f]{64})$/.exec(word)?.[1]
  const height = /^#?\d[\d,]{0,18}$/.test(word) ? Number(word.replace(/\D/g, '')) : Infinity
  const [contracts, users] = await Promise.all([contractsPage(source), usersStarting(source, word)])
  const named = (kind: 'contract' | 'member', all: readonly { name: string }[]): Match[] =>
    all
      .filter(({ name }) => (height === Infinity ? name.toLowerCase().includes(word) : name === word))
      .map(({ name }) => ({ kind, name }))
  return [
    ...(hash ? byHash(source, activity, hash) : []),
    ...(height <= archive.sealed.height ? [{ kind: 'block', height } as const] : []),
    ...named('contract', contracts),
    ...named('member', committee.members),
    ...users,
    ...byKey(source, contracts, text),
  ].slice(0, 2 * pageRows)
}
