import type * as Sodium from 'sodium-native'

export type { Sodium }

function load(): typeof Sodium | undefined {
  try {
    return process.getBuiltinModule('node:module').createRequire(import.meta.url)('sodium-native') as typeof Sodium
  } catch {
    return undefined
  }
}

/**
 * libsodium, where its addon is installed. A bundler cannot take an addon along, so none is shown an import of it, and
 * a bundled client uses `node:crypto` in its place.
 */
export const sodium = load()
