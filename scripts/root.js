import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'

/** The repository's folder, with a trailing separator. */
export const root = fileURLToPath(new URL('..', import.meta.url))

export function readManifest(folder = root) {
  return JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'))
}
