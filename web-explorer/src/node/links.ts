import { encodeValue, parseStateKey } from '@psephos/core'
import type { Match } from '@psephos/node/explorer-api'

/** The address of each thing. Names on the ledger hold only characters that are safe in a path. */
export const to = {
  transaction: (id: string) => `/tx/${id}`,
  block: (height: number) => `/blocks/${height}`,
  contract: (name: string) => `/contracts/${name}`,
  jobs: (contract: string | undefined, state = 'waiting') =>
    `/jobs?${new URLSearchParams({ state, ...(contract && { contract }) })}`,
  code: (code: string) => `/code/${code}`,
  table: (contract: string, table: string) => `/state/${contract}/${table}`,
  /** The key is value text. */
  key: (contract: string, table: string, key: string) =>
    `/state/${contract}/${table}/history?${new URLSearchParams({ key })}`,
  member: (name: string) => `/members/${name}`,
  user: (id: string) => (id.startsWith('node@') ? `/members/${id.slice('node@'.length)}` : `/users/${id}`),
  proposal: (id: string) => `/governance/${id}`,
}

export function addressOf(match: Match): string {
  if (match.kind === 'key') return to.key(match.contract, match.table, match.key)
  if (match.kind === 'table') return to.table(match.contract, match.table)
  if (match.kind === 'block') return to.block(match.height)
  return to[match.kind]('id' in match ? match.id : match.name)
}

/** Undefined for the protocol's own keys and the entries of an index. */
export function rowAt(stateKey: string): { contract: string; table: string; key: string } | undefined {
  try {
    const row = parseStateKey(stateKey)
    return row && { ...row, key: encodeValue(row.key) }
  } catch {
    // The key in an abort vote is whatever that member chose to sign.
    return undefined
  }
}

export function isHash(text: string): boolean {
  return /^[0-9a-f]{64}$/.test(text)
}
