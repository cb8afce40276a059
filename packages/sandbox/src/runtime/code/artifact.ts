import { checkValue, encodeValue, hashHex, type Descriptor, type Hex } from '@psephos/core'

/** A built contract or policy, as it is stored on the ledger. */
export interface Artifact {
  readonly format: 1
  readonly code: string
  /** The source map, by which every replica names the same file and line in an error. */
  readonly map: string
  /** The author's own files, for people to review. Only a rebuild shows that they gave `code`. */
  readonly sources: Readonly<Record<string, string>>
}

const ARTIFACT: Descriptor = {
  type: 'object',
  fields: {
    format: { type: 'int', min: 1, max: 1 },
    code: { type: 'string' },
    map: { type: 'string' },
    sources: { type: 'record', of: { type: 'string' } },
  },
}

/** @throws InvalidValue */
export function asArtifact(value: unknown): Artifact {
  checkValue(ARTIFACT, value)
  return value as Artifact
}

export function hashArtifact(artifact: Artifact): Hex {
  return hashHex(`artifact ${encodeValue(artifact)}`)
}
