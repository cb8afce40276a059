import type { KeyPair } from '@psephos/core'
import { loadKey, type KeyOptions } from '@psephos/sdk/keys'
import { pathsOf } from './paths.js'

export function loadNodeKey(dir: string, options: KeyOptions): Promise<KeyPair> {
  return loadKey(pathsOf(dir).key, options)
}
