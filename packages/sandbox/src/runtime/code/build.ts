import type { Hex, Manifest } from '@psephos/core'
import { BuildError, bundle } from '../../build/index.js'
import { createEngine } from '../../engine/index.js'
import { outcomeOf } from '../failed.js'
import { asArtifact, hashArtifact, type Artifact } from './artifact.js'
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
  return loadArtifact(await bundleArtifact(file), file)
}

/** For a caller that is about to load it anyway. */
export async function bundleArtifact(file: string): Promise<Artifact> {
  const { code, map, sources } = await bundle(file)
  return { format: 1, code, map, sources }
}

/**
 * Loads what was built from `file`, or read from it.
 * @throws BuildError, or InvalidValue if it is no artifact
 */
export async function loadArtifact(value: unknown, file: string): Promise<Built> {
  const artifact = asArtifact(value)
  const engine = await createEngine()
  const code = hashArtifact(artifact)
  try {
    return { artifact, code, manifest: new Programs(engine).load(code, artifact).manifest }
  } catch (error) {
    throw new BuildError(`${file}: ${outcomeOf(error).message}`)
  }
}
