import { decodeValue, KEY_MAX, Recent, stateKeyOf, type Hex } from '@psephos/core'
import { rebuild, type Artifact, type Rebuild } from '@psephos/sandbox'
import { EXPLORER_LIMITS } from '../limits.js'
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

function artifactOf(source: Source, code: Hex): Artifact | undefined {
  const text = source.ledger.state.at().get(stateKeyOf('_registry', 'code', code))
  return text === undefined ? undefined : (decodeValue(text) as Artifact)
}

/** The author's files, by name. */
export function sourcesOf(source: Source, code: Hex): Artifact['sources'] | null {
  return artifactOf(source, code)?.sources ?? null
}

/** Builds attached sources again, one at a time, and remembers what came of it. */
export function rebuilder(source: Source): (code: Hex) => Promise<Rebuild | null> {
  const known = new Recent<Hex, Rebuild>(EXPLORER_LIMITS.rebuilds)
  let last: Promise<unknown> = Promise.resolve()
  async function find(code: Hex): Promise<Rebuild | null> {
    const artifact = known.get(code) ? undefined : artifactOf(source, code)
    if (artifact) known.set(code, await rebuild(artifact))
    return known.get(code) ?? null
  }
  return async (code) => {
    const found = known.get(code)
    if (found) return found
    const finding = last.then(() => find(code))
    last = finding.catch(() => {})
    return finding
  }
}
