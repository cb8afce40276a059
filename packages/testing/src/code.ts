import { readFile } from 'node:fs/promises'
import path from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { originOf } from '@psephos/contract/origin'
import { bundleArtifact, type Artifact } from '@psephos/sandbox'
import { inlineArtifact, type Definition } from './inline.js'

/** A contract or policy: as imported, as the path of its file, or as built. */
export type Code = Definition | string | URL | Artifact

const FRAME_FILE = /(?:\(|at (?:async )?)((?:file:\/\/|\/|[A-Za-z]:\\).*?)(?:\?.*)?:\d+:\d+\)?$/gm

const built = new WeakMap<Definition, Promise<Artifact>>()

/** The file whose default export this is. It was being evaluated when the definition was made, so it is on that stack. */
async function fileOf(definition: Definition): Promise<string | undefined> {
  const frames = [...originOf(definition).matchAll(FRAME_FILE)].map(([, place]) => place!)
  for (const file of new Set(frames.map((place) => (place.startsWith('file:') ? fileURLToPath(place) : place)))) {
    if (file.split(path.sep).includes('node_modules')) continue
    const text = await readFile(file, 'utf8').catch(() => '')
    // Importing the test itself, which may be waiting for us, would never end.
    if (!/^export\b.*\bdefault\b/m.test(text) || /\btestLedger\(/.test(text)) continue
    const module = await import(pathToFileURL(file).href).catch(() => undefined)
    if (module?.default === definition) return file
  }
  return undefined
}

async function buildDefinition(definition: Definition): Promise<Artifact> {
  const file = await fileOf(definition)
  return file === undefined ? inlineArtifact(definition) : bundleArtifact(file)
}

export async function artifactOf(code: Code): Promise<Artifact> {
  if (typeof code === 'string' || code instanceof URL) {
    return bundleArtifact(typeof code === 'string' ? code : fileURLToPath(code))
  }
  if (typeof code !== 'object' || code === null || !('kind' in code || 'format' in code)) {
    throw new TypeError("expected a contract or policy, or its file's path")
  }
  if (!('kind' in code)) return code
  if (!built.has(code)) built.set(code, buildDefinition(code))
  return built.get(code)!
}
