import type { Hex, Manifest } from '@psephos/core'
import { BuildError, bundle } from '../../build/index.js'
import { createEngine } from '../../engine/index.js'
import { outcomeOf } from '../failed.js'
import { hashArtifact, type Artifact } from './artifact.js'
import { Programs } from './programs.js'

export interface Built {
  readonly artifact: Artifact
  /** The hash under which the artifact is stored. */
  readonly code: Hex
  readonly manifest: Manifest
}

/**
 * Bundles a contract or policy, and loads it as a replica would.
 * @throws BuildError
 */
export async function buildContract(file: string): Promise<Built> {
  const [{ code: script, map, sources }, engine] = await Promise.all([bundle(file), createEngine()])
  const artifact: Artifact = { format: 1, code: script, map, sources }
  const code = hashArtifact(artifact)
  try {
    return { artifact, code, manifest: new Programs(engine).load(code, artifact).manifest }
  } catch (error) {
    throw new BuildError(`${file}: ${outcomeOf(error).message}`)
  }
}
