/** A genesis of 0.1.0 holds that release's built-in contracts, so it is built again with those. */
import { decodeValue, stateKeyOf, type GenesisState } from '@psephos/core'
import { asArtifact, hashArtifact, type FoundingRelease } from '@psephos/sandbox'

/** The hashes of `_identity`, `_members`, `_proposals` and `_registry`. The file may supply no other code. */
const BUILT_INS = [
  '9df7454467541956064be62e5e7f91eb170cf82c242050fc84a28429236c0a20',
  'f062528682bfc5c1d3931c4c1dfa3af4c8b532320b4b645e65ee3359bf1c8de6',
  '8c5c843b7460ac579a5ac56d1a6c340f02944e975bbbdd976e7f41ec898fac2e',
  '083b60f9ddd6559a87832afc1612fed5dd5e7efeb23d8eca82e0de0cc9382c55',
]

/** Undefined unless the state began with 0.1.0's built-in contracts. */
export function oldReleaseOf(state: GenesisState): FoundingRelease | undefined {
  const rows = new Map(state)
  const texts = BUILT_INS.map((code) => rows.get(stateKeyOf('_registry', 'code', code)))
  if (!texts.every((text) => text !== undefined)) return undefined
  const builtIns = texts.map((text) => asArtifact(decodeValue(text)))
  const areGenuine = builtIns.every((artifact, at) => hashArtifact(artifact) === BUILT_INS[at])
  return areGenuine ? { executionVersion: 1, builtIns } : undefined
}
