import { decodeValue, KEY_MAX, stateKeyOf, type Hex } from '@psephos/core'
import type { Artifact } from '@psephos/sandbox'
import type { ContractRow } from '../shared/api.js'
import type { Source } from '../source.js'

const RECORDS = '_registry/contracts/'

type Stored = Omit<ContractRow, 'policies' | 'manifest'> & { policies: { name: string }[] }

export function contractsPage(source: Source): Promise<ContractRow[]> {
  return source.ledger.state.read((state) =>
    state.scan({ from: RECORDS, to: RECORDS + KEY_MAX, limit: Infinity, reverse: false }).map(([, text]) => {
      const { name, kind, version, code, policies } = decodeValue(text) as Stored
      const manifest = source.ledger.executor.manifest(name, state)!
      return { name, kind, version, code, policies: policies.map((policy) => policy.name), manifest }
    }),
  )
}

/** The author's files, by name. */
export function sourcesOf(source: Source, code: Hex): Artifact['sources'] | null {
  const text = source.ledger.state.at().get(stateKeyOf('_registry', 'code', code))
  return text === undefined ? null : (decodeValue(text) as Artifact).sources
}
