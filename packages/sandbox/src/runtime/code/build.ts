import { dirname, resolve } from 'node:path'
import type { Hex, Manifest } from '@psephos/core'
import { BuildError, bundle } from '../../build/index.js'
import { createEngine } from '../../engine/index.js'
import { printedOnLoad, type ConsoleLine } from '../console/transcript.js'
import { outcomeOf } from '../failed.js'
import { asArtifact, hashArtifact, type Artifact } from './artifact.js'
import { Programs } from './programs.js'

export interface Built {
  readonly artifact: Artifact
  /** The hash under which the artifact is stored. */
  readonly code: Hex
  readonly manifest: Manifest
  /** What its top level prints. */
  printed(): ConsoleLine[]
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
    const loaded = new Programs(engine).load(code, artifact)
    return { artifact, code, manifest: loaded.manifest, printed: () => printedOnLoad(loaded) }
  } catch (error) {
    const files = Object.keys(artifact.sources).map((source) => resolve(dirname(file), source))
    throw Object.assign(new BuildError(`${file}: ${outcomeOf(error).message}`), { files })
  }
}
