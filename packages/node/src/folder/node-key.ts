import { stat } from 'node:fs/promises'
import type { KeyPair } from '@psephos/core'
import { loadKey, type KeyOptions } from '@psephos/sdk/keys'
import { NodeError } from '../node-error.js'
import { pathsOf } from './paths.js'

/** The file's group may read it, as a container's volume needs. Windows has no such modes. */
export async function checkKeyMode(dir: string): Promise<void> {
  const { key } = pathsOf(dir)
  if (process.platform !== 'win32' && (await stat(key)).mode & 0o007) {
    throw new NodeError('INVALID_FOLDER', `every user of this machine can open the node key: run chmod 600 ${key}`)
  }
}

export async function loadNodeKey(dir: string, options: KeyOptions): Promise<KeyPair> {
  await checkKeyMode(dir)
  return loadKey(pathsOf(dir).key, options)
}
